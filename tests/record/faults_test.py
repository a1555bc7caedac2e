"""What is left when things go wrong around the recorder."""

import ctypes
import os
import random
import shutil
import signal
import subprocess
import time

from support.server import ServerTest, recorder_of
from support.live import main, weight


class Faults(ServerTest):
    def under_limit(self, limit, *command):
        path = self.fresh_path()
        recorder = self.command_for(["record", "-o", path, "--", *command])
        return path, subprocess.run(["prlimit", limit, *recorder], capture_output=True,
                                    timeout=60, **self.options_for(as_user=True))

    def holds_first(self, path, microseconds):
        """A recording that is still being written may be absent, or have no samples yet."""
        lines = self.dwell("export", "--format", "folded", path, status=None).stdout.splitlines()
        return sum(float(line.split()[-1]) for line in lines if ";first" in line) > microseconds

    def test_killing_the_program_loses_nothing(self):
        for milliseconds in random.Random(1).sample(range(100, 300), 3):
            path, recorder = self.start_recorded()
            self.work(recorder, 1, milliseconds)
            os.kill(recorder.server_pid, signal.SIGKILL)
            self.end(recorder, -signal.SIGKILL)
            self.assert_milliseconds(path, first=milliseconds)

    def test_killing_the_recorder_loses_only_the_end_and_spares_the_program(self):
        delays = random.Random(2)
        for source in ("auto", "ptrace"):
            path, recorder = self.start_recorded("--source", source)
            self.work(recorder, 1, 200)
            deadline = time.monotonic() + 20
            while not self.holds_first(path, 150_000):
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.2)
            time.sleep(delays.random() / 2)
            os.kill(recorder_of(recorder), signal.SIGKILL)
            self.assertIn("the recorder died (Killed)", recorder.stderr.readline())
            self.work(recorder, 3, 1)
            self.assertIsNone(recorder.poll())
            self.end(recorder, 125)
            self.assert_milliseconds(path, first=200)
            self.assert_cut_short(path)

    def test_a_stopped_recorder_stalls_nothing_and_counts_its_losses(self):
        self.need_perf_events()
        path, recorder = self.start_recorded(as_user=True)
        os.kill(recorder_of(recorder), signal.SIGSTOP)
        self.work(recorder, 1, 600)
        os.kill(recorder_of(recorder), signal.SIGCONT)
        self.end(recorder)
        summary = self.report(path)["summary"]
        self.assertGreater(summary["lost_samples"], 0)
        self.assertAlmostEqual(summary["samples"] + summary["lost_samples"], 600, delta=240)

    def test_a_busy_recorder_adds_nothing_to_the_wall_time(self):
        seize, interrupt, detach = 0x4206, 0x4207, 17
        ptrace = ctypes.CDLL(None).ptrace
        started = time.monotonic()
        path, recorder = self.start_recorded()
        busy = recorder_of(recorder)
        # Unlike a signal, this holds up its main thread alone.
        if ptrace(seize, busy, None, None):
            self.skipTest("ptrace is refused here")
        ptrace(interrupt, busy, None, None)
        os.waitpid(busy, 0)
        os.kill(recorder.server_pid, signal.SIGKILL)
        lived = time.monotonic() - started
        time.sleep(1.5)
        ptrace(detach, busy, None, None)
        self.end(recorder, -signal.SIGKILL)
        self.assertLess(self.report(path)["summary"]["wall_us"] / 1e6, lived + 1)

    def test_a_full_disk_keeps_the_start_and_the_program(self):
        shares = self.compile("workloads/shares.c")
        whole, _ = self.record(shares, 600, as_user=True)
        path, done = self.under_limit(f"--fsize={whole.stat().st_size * 3 // 4}", shares, 2000)
        self.assertEqual(done.returncode, 125)
        self.assertIn("File too large", done.stderr)
        self.assertIn("truth light", done.stdout)
        self.assert_cut_short(path)

    def test_a_read_only_folder_is_found_before_the_program_runs(self):
        folder = self.fresh_path(".d")
        folder.mkdir(0o555)
        done = self.dwell("record", "-o", folder / "x.dwell", "--", "echo", "ran", status=125,
                          as_user=True)
        self.assertEqual(done.stdout, "")
        self.assertIn("Permission denied", done.stderr)

    def test_low_limits_give_a_profile_or_name_the_cause(self):
        shares = self.compile("workloads/shares.c")
        for limit in ("--memlock=0", "--nofile=40", "--as=400000000"):
            path, done = self.under_limit(limit, shares, 100)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertGreater(weight(self.folded(path), "main", "heavy"), 0, limit)
        for limit, cause in (("--nofile=8", "open files"), ("--data=2000000", "memory|a thread")):
            done = self.under_limit(limit, shares, 100)[1]
            self.assertEqual(done.returncode, 125, limit)
            self.assertRegex(done.stderr, cause)

    def test_a_program_that_is_replaced_meanwhile_keeps_its_names(self):
        program, path = self.fresh_path(".bin"), self.fresh_path()
        shutil.copy(self.compile("recording/obey.c"), program)
        recorder = self.start(self.command_for(["record", "-o", path, "--", program]))
        recorder.stdout.readline()
        program.unlink()
        shutil.copy(self.compile("workloads/shares.c"), program)
        self.work(recorder, 1, 200)
        self.end(recorder)
        self.assert_milliseconds(path, first=200)


main()
