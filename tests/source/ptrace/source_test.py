"""The ptrace source, for a user who is refused perf events."""

import os
import select
import signal
import subprocess
from pathlib import Path

from support import live
from support.live import truths, weight

LOCKED_OUT = {"as_user": True, "no_perf": True}
ROUNDS = 60


class Accuracy(live.LiveTest):
    def test_auto_falls_back_and_says_so_in_one_line(self):
        path, done = self.record("true", **LOCKED_OUT)
        notices = [line for line in done.stderr.splitlines() if "ptrace" in line]
        self.assertEqual(len(notices), 1)
        self.assertIn("seccomp", notices[0])
        self.assertEqual(self.report(path)["summary"]["source"], "ptrace")

    def test_a_loop_in_step_with_the_clock_gets_its_share(self):
        path, _ = self.record(self.compile("workloads/lockstep.c"), 4000000, 1500, **LOCKED_OUT)
        stacks, samples = self.folded(path), self.effective_samples(path)
        self.assert_share(weight(stacks, "brief"), weight(stacks, "main"), 0.2, samples, slack=0.04)

    def test_every_kind_of_program_has_whole_stacks_and_its_true_time(self):
        for flags in [(), ("-static",), ("-m32",), ("-m32", "-static")]:
            if "-m32" in flags and os.uname().machine != "x86_64":
                continue
            with self.subTest(flags=flags):
                program = self.compile("workloads/saw.c", *flags)
                path, done = self.record("sh", "-c", f"{program} 50 400; true", **LOCKED_OUT)
                stacks, truth = self.folded(path), truths(done.stdout)
                whole, samples = weight(stacks, "main"), self.effective_samples(path)
                self.assertAlmostEqual(whole / sum(truth.values()), 1, delta=0.15)
                self.assert_share(weight(stacks, "main", "left", "left_leaf"), whole,
                                  truth["left"] / sum(truth.values()), samples, slack=0.04)

    def test_waits_have_their_stacks_and_lengths(self):
        for flags in [(), ("-O0",)]:
            with self.subTest(flags=flags):
                path, done = self.record(self.compile("workloads/waits.c", *flags), ROUNDS, **LOCKED_OUT)
                stacks, truth = self.folded(path, "--metric", "wait"), truths(done.stdout)
                self.assertEqual(truth.pop("interrupted"), 0)
                found = {name: weight(stacks, name) for name in truth}
                self.assertAlmostEqual(sum(found.values()) / sum(truth.values()), 1, delta=0.25)
                # Whenever the tracer is late, one wait gets the time of its neighbours.
                for name in "want_table", "read_feed", "long_nap":
                    self.assert_share(found[name], sum(found.values()), truth[name] / sum(truth.values()),
                                      ROUNDS * len(truth), slack=0)


class Depth(live.LiveTest):
    def check_saw(self, least_whole, **how):
        path, _ = self.record(self.compile("workloads/saw.c"), 10000, 1500, as_user=True, **how)
        stacks = self.folded(path)
        leaves = {stack: amount for stack, amount in stacks.items() if stack[-1].endswith("_leaf")}
        self.assertEqual(weight(leaves, "left", "right_leaf") + weight(leaves, "right", "left_leaf"), 0)
        self.assertTrue(all("main" in stack or stack[0] == "[truncated]" for stack in leaves))
        self.assertGreaterEqual(weight(leaves, "main") / sum(leaves.values()), least_whole)
        self.assertLess(path.stat().st_size, 400_000)
        return path

    def test_ptrace_sees_all_of_a_deep_stack(self):
        self.check_saw(0.999, no_perf=True)

    def test_the_default_source_hands_deep_threads_over(self):
        waits = self.report(self.check_saw(0.8), "--view", "waits")["rows"]
        self.assertNotIn("stopped", [row["kind"] for row in waits])

    def test_a_huge_frame_does_not_hide_main(self):
        for no_perf in False, True:
            path, _ = self.record(self.compile("ptrace/big_frame.c"), as_user=True, no_perf=no_perf)
            stacks = self.folded(path)
            self.assertGreater(weight(stacks, "main", "roomy", "leaf"), 0.5 * weight(stacks, "leaf"))


class Harmlessness(live.LiveTest):
    def play(self, scene, **how):
        program = self.compile("ptrace/undisturbed.c")
        return self.record(program, scene, options=["-F", 5000], **LOCKED_OUT, **how)

    def check(self, scene):
        path, done = self.play(scene, status=None)
        self.assertEqual((done.stdout, done.returncode), ("0 faults\n", 0), done.stderr)
        return path

    def test_signals_arrive_with_their_values_and_still_interrupt(self):
        self.check("signals")

    def test_stops_for_deep_stacks_beside_perf_do_no_harm_either(self):
        program = self.compile("ptrace/undisturbed.c")
        for scene, status in ("signals", 0), ("exec", 7):
            path, _ = self.record(program, scene, "deep", options=["-F", 5000], as_user=True,
                                  status=status)
            self.assertGreater(weight(self.folded(path), "main", "play_deep"), 0)

    def test_job_control(self):
        self.check("jobs")

    def test_exec_from_a_thread(self):
        path, _ = self.play("exec", status=7)
        self.assertAlmostEqual(weight(self.folded(path), "main", "after_exec"), 100e3, delta=30e3)

    def test_a_thread_outlives_the_first(self):
        path, _ = self.play("leader", status=9)
        self.assertAlmostEqual(weight(self.folded(path), "outlive"), 100e3, delta=30e3)

    def test_death_by_signal_is_passed_on(self):
        self.record("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV, **LOCKED_OUT)

    def test_a_crowd_is_sampled_less_often_and_keeps_its_total(self):
        summary = self.report(self.check("crowd"))["summary"]
        self.assertGreater(summary["cpu_us"], 100 * 8000)


class Attaching(live.LiveTest):
    def start(self, command, **more):
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.DEVNULL, **more, **self.options_for(as_user=True))
        self.addCleanup(process.__exit__, None, None, None)
        return process, int(process.stdout.readline())

    def assert_runs_on(self, process, pid):
        self.assertIn("TracerPid:\t0\n", Path(f"/proc/{pid}/status").read_text())
        process.stdin.close()
        self.assertEqual(process.stdout.read(), "0 faults\n")

    def test_attach_and_detach_twice(self):
        scope = Path("/proc/sys/kernel/yama/ptrace_scope")
        if scope.exists() and scope.read_text() != "0\n":
            self.skipTest("Yama forbids attaching")
        process, pid = self.start([self.compile("ptrace/undisturbed.c"), "serve"])
        for _ in range(2):
            path = self.fresh_path()
            self.dwell("record", "-o", path, "-p", pid, "--duration", 0.4, **LOCKED_OUT)
            self.assertGreater(weight(self.folded(path), "main", "serve", "burn"), 0)
            self.assertGreater(weight(self.folded(path, "--metric", "wait"), "main", "serve"), 0)
        self.assert_runs_on(process, pid)

    def test_ctrl_z_stops_the_recorder_only_after_the_program(self):
        arguments = ["record", "-o", self.fresh_path(), "--", self.compile("ptrace/undisturbed.c"),
                     "suspends"]
        recorder, _ = self.start(self.command_for(arguments, no_perf=True), process_group=0)
        os.killpg(recorder.pid, signal.SIGTSTP)
        _, status = os.waitpid(recorder.pid, os.WUNTRACED)
        was_tidy = select.select([recorder.stdout], [], [], 0)[0]
        os.killpg(recorder.pid, signal.SIGCONT)
        self.assertEqual(os.WSTOPSIG(status), signal.SIGSTOP)
        self.assertTrue(was_tidy)
        self.assertEqual((recorder.stdout.read(), recorder.wait()), ("tidy\n0 faults\n", 0))


if __name__ == "__main__":
    live.main()
