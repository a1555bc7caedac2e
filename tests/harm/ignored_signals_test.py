"""A signal that a process ignores is no news to any of its threads, though it wakes traced ones."""

import ctypes
import signal
import time
from pathlib import Path

from support import live
from support.server import ServerTest

FAST = ["-F", 5000]


class IgnoredSignals(ServerTest):
    def check_children(self, source):
        _, done = self.record(self.compile("harm/parent.c"), as_user=True,
                              options=["--source", source, *FAST])
        self.assertEqual(done.stdout, "0\n")

    def test_children_under_perf(self):
        self.need_perf_events()
        self.check_children("perf")

    def test_children_under_ptrace(self):
        self.check_children("ptrace")

    def check_stream(self, source):
        process = self.start([self.compile("harm/bystanders.c")])
        process.stdout.readline()
        path, recorder = self.attach("-p", process.pid, "--source", source, *FAST)
        sibling = next(task for task in Path(f"/proc/{process.pid}/task").iterdir()
                       if task.name != str(process.pid))
        deadline = time.monotonic() + 30
        while "TracerPid:\t0" in (sibling / "status").read_text():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        # Signals for one thread are never taken by another. They show dwell that a stream has begun.
        for _ in range(300):
            ctypes.CDLL(None).tgkill(process.pid, process.pid, signal.SIGWINCH)
            time.sleep(0.001)
        for _ in range(1000):
            process.send_signal(signal.SIGWINCH)
            time.sleep(0.0002)
        recorder.terminate()
        self.end(recorder, 0)
        self.assertEqual(process.communicate()[0], "0\n")
        self.assertGreater(live.weight(self.folded(path), "main", "work_deep"), 0)

    def test_a_stream_from_outside_under_perf(self):
        self.need_perf_events()
        self.check_stream("perf")

    def test_a_stream_from_outside_under_ptrace(self):
        self.check_stream("ptrace")

    def leave_in_transfer(self):
        """Returns a process whose write dwell has mended and left, and its pipe."""
        process = self.start([self.compile("harm/blocked_writer.c")])
        pipe = f"/proc/{process.pid}/fd/{process.stdout.readline().split()[1]}"
        call = Path(f"/proc/{process.pid}/syscall")

        def next_call(before):
            while (now := call.read_text()) in (before, "running\n") or \
                    ") S " not in Path(f"/proc/{process.pid}/stat").read_text():
                time.sleep(0.01)
            return now

        whole = next_call(None)
        _, recorder = self.attach("-p", process.pid, "--source", "ptrace")
        process.send_signal(signal.SIGWINCH)
        next_call(whole)
        recorder.terminate()
        self.end(recorder, 0)
        next_call(None)
        return process, pipe

    def test_a_handler_ends_a_transfer_that_dwell_has_left(self):
        process, _ = self.leave_in_transfer()
        process.send_signal(signal.SIGUSR1)
        self.assertEqual(process.communicate(timeout=30)[0], "part\n")

    def test_a_transfer_that_dwell_has_left_goes_on(self):
        process, pipe = self.leave_in_transfer()
        self.assertEqual(len(Path(pipe).read_bytes()), 4 << 20)
        self.assertEqual(process.communicate(timeout=30)[0], "all\n")


live.main()
