"""The ptrace source's CPU time against the kernel's count, and against what programs measure."""

import signal
from pathlib import Path

from support.server import ServerTest
from support.live import main, truths, weight

PTRACE = ["--source", "ptrace"]


class CpuTime(ServerTest):
    def measure(self, *command):
        """Returns the stacks, the summary and the truth, having checked that the stacks add up."""
        path, done = self.record(*command, options=PTRACE, as_user=True)
        stacks, summary = self.folded(path), self.report(path)["summary"]
        self.assertAlmostEqual(sum(stacks.values()) / summary["cpu_us"], 1, delta=0.03)
        summary["samples"] = self.effective_samples(path)
        return stacks, summary, truths(done.stdout, required=False)

    def assert_parts(self, stacks, summary, truth, names, slack):
        whole, expected = sum(weight(stacks, name) for name in names), sum(map(truth.get, names))
        for name in names:
            with self.subTest(name):
                self.assert_share(weight(stacks, name), whole, truth[name] / expected,
                                  summary["samples"], slack=slack)

    def test_a_crowd_adds_up(self):
        self.measure(self.compile("ptrace/times.c"), "crowd", 1500)

    def test_calls_and_faults_have_the_kernels_time_and_code_between_them_has_not(self):
        stacks, summary, truth = self.measure(self.compile("ptrace/times.c"), "kernel", 80)
        self.assert_parts(stacks, summary, truth, ["compute", "short_calls", "long_call", "faults"], 0.05)
        self.assertAlmostEqual(weight(stacks, "[kernel]") / summary["cpu_us"],
                               truth["system"] / (truth["user"] + truth["system"]), delta=0.05)
        self.assertGreater(weight(stacks, "long_call", "[kernel]"), 0.7 * weight(stacks, "long_call"))
        self.assertGreater(weight(stacks, "faults", "[kernel]"), 0)
        self.assertLess(weight(stacks, "compute", "[kernel]"), 0.5 * weight(stacks, "compute"))

    def test_short_lives_and_their_creator_are_sampled_in_proportion(self):
        for kind in "threads", "processes":
            stacks, summary, truth = self.measure(self.compile("recording/short_lives.c"), kind, 700)
            self.assert_parts(stacks, summary, truth, ["early", "late", "between"], 0.1)
            self.assertGreater(sum(weight(stacks, name) for name in truth), 0.6 * sum(truth.values()))

    def test_a_library_that_is_replaced_at_once_keeps_its_name(self):
        libraries = [self.compile("ptrace/plugin.c", "-shared", "-fPIC", f"-DWORK={name}_work")
                     for name in ("even", "odd")]
        stacks, _, _ = self.measure(self.compile("ptrace/times.c"), "libraries", 3000, *libraries)
        self.assertEqual(weight(stacks, "call_even", "odd_work") + weight(stacks, "call_odd", "even_work"), 0)
        self.assertGreater(weight(stacks, "main", "call_even", "even_work"), 0)
        self.assertEqual(weight(stacks, "[unknown]"), 0)
        self.assertLess(weight(stacks, "[truncated]"), 0.02 * sum(stacks.values()))

    def odd_runs(self, mode):
        """The stacks, the threads and the truth of odd_threads.c, launched and then attached."""
        command = [self.compile("recording/odd_threads.c"), mode, "200"]
        path, done = self.record(*command, options=PTRACE, as_user=True, status=None)
        if done.returncode == 77:
            self.skipTest("io_uring is refused here")
        self.assertEqual(done.returncode, 0, done.stderr)
        yield self.folded(path), self.report(path, "--view", "threads")["rows"], truths(done.stdout)

        self.need_attaching()
        server = self.start(command, as_user=True)
        server.stdout.readline()
        path, recorder = self.attach(*PTRACE, "-p", server.pid, as_user=True)
        output = server.communicate("\n", timeout=60)[0]
        self.assertEqual(server.returncode, 0)
        recorder.send_signal(signal.SIGINT)
        recorder.communicate(timeout=60)
        yield self.folded(path), self.report(path, "--view", "threads")["rows"], truths(output)

    def need_attaching(self):
        scope = Path("/proc/sys/kernel/yama/ptrace_scope")
        if scope.exists() and scope.read_text() != "0\n":
            self.skipTest("Yama forbids attaching")

    def test_a_thread_whose_main_thread_has_exited(self):
        for stacks, _, truth in self.odd_runs("leaderless"):
            self.assertAlmostEqual(weight(stacks, "survivor") / truth["others"], 1, delta=0.1)
            self.assertGreater(weight(stacks, "survivor", "compute"), 0)
            self.assertGreater(weight(stacks, "survivor", "copy_zeros", "[kernel]"), 0)

    def test_the_threads_of_io_uring_are_timed_and_left_alone(self):
        for mode, name in ("worker", "iou-wrk"), ("poller", "iou-sqp"):
            for stacks, threads, truth in self.odd_runs(mode):
                self.assertAlmostEqual(stacks[("[kernel]",)] / truth["others"], 1, delta=0.1)
                self.assertIn(name, threads[0]["name"])


main()
