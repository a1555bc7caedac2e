"""The perf source's CPU time against the kernel's count, where ticks alone would miss it."""

import os
import signal
import subprocess
import time
from pathlib import Path

from support.server import ServerTest
from support.live import main, truths, weight

PERF = ["--source", "perf"]


def in_kernel(stacks):
    return {stack: amount for stack, amount in stacks.items()
            if stack[-1].endswith(("[kernel]", "_[k]"))}


def under(stacks, *calls):
    """The weight below the C library's functions for these calls, whatever it names them."""
    return sum(amount for stack, amount in stacks.items()
               if any(call in frame for frame in stack if "_[k]" not in frame for call in calls))


def user_and_system(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return [int(field) * 1e6 / os.sysconf("SC_CLK_TCK") for field in fields[11:13]]


class CpuTime(ServerTest):
    def setUp(self):
        self.need_perf_events()

    def test_the_kernels_time_is_under_the_call_that_entered_it(self):
        for options in ([], ["--no-waits"]):
            path, done = self.record(self.compile("recording/echo.c"), 600, options=PERF + options,
                                     as_user=True)
            stacks, total = self.folded(path), self.report(path)["summary"]["cpu_us"]
            self.assertAlmostEqual(sum(stacks.values()) / total, 1, delta=0.05)
            self.assertGreater(under(stacks, "send", "recv", "pread"), 0.8 * total)
            self.assertAlmostEqual(under(stacks, "pread") / total,
                                   truths(done.stdout)["copying"] / total, delta=0.25)

    def test_code_between_calls_is_not_charged_for_them(self):
        server = self.start([self.compile("recording/odd_threads.c"), "leaderless", "600"], True)
        stacks = self.attach_to(server, as_user=True)[0]
        kernel = in_kernel(stacks)
        self.assertGreater(weight(kernel, "survivor", "copy_zeros"), 150_000)
        self.assertGreater(weight(stacks, "survivor", "compute"), 200_000)
        self.assertEqual(weight(kernel, "compute", "[kernel]"), under(
            {stack: amount for stack, amount in kernel.items() if "compute" in stack}, "clock_gettime"))

    def test_redis_under_load(self):
        self.need("redis-server", "redis-benchmark")
        socket = self.fresh_path(".socket")
        server = self.start(["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""], True)
        while not socket.exists() and server.poll() is None:
            time.sleep(0.01)
        path, recorder = self.attach(*PERF, "-p", server.pid, as_user=True)
        before = user_and_system(server.pid)
        user = system = 0
        while user + system < 1e6:
            subprocess.run(["redis-benchmark", "-s", socket, "-t", "get", "-n", "30000"], check=True,
                           capture_output=True)
            user, system = (now - then for now, then in zip(user_and_system(server.pid), before))
        recorder.send_signal(signal.SIGINT)
        self.end(recorder, 0)
        stacks = self.folded(path)
        total, kernel = sum(stacks.values()), in_kernel(stacks)
        self.assertAlmostEqual(total / (user + system), 1, delta=0.07)
        # The kernel's own split rests on as few as 100 ticks a second.
        self.assert_share(sum(kernel.values()), total, system / (user + system), 250)
        self.assertLess(weight(stacks, "[unsampled]"), 0.05 * total)
        self.assertGreater(under(kernel, "read", "write", "epoll_wait"), 0.8 * sum(kernel.values()))

    def test_short_lives_and_their_creator_are_sampled_in_proportion(self):
        for kind, as_user in (("threads", True), ("processes", False)):
            path, done = self.record(self.compile("recording/short_lives.c"), kind, 1000, options=PERF,
                                     as_user=as_user)
            stacks = self.folded(path)
            for function, truth in truths(done.stdout).items():
                self.assertAlmostEqual(weight(stacks, function) / truth, 1,
                                       delta=0.6 if function == "late" else 0.35, msg=function)
            self.assertLess(weight(stacks, "[unsampled]"), 0.05 * sum(stacks.values()))

    def attach_to(self, server, **how):
        """Returns the stacks, the threads and the truth of a run of odd_threads.c."""
        if not server.stdout.readline() and server.wait() == 77:
            self.skipTest("io_uring is refused here")
        path, recorder = self.attach(*PERF, "-p", server.pid, **how)
        output = server.communicate("\n", timeout=60)[0]
        self.assertEqual(server.returncode, 0)
        self.end(recorder, 0)
        return self.folded(path), self.report(path, "--view", "threads")["rows"], truths(output)

    def test_the_threads_of_io_uring_are_timed_and_left_alone(self):
        for mode, name in (("worker", "iou-wrk"), ("poller", "iou-sqp")):
            for as_user in (True, False):
                server = self.start([self.compile("recording/odd_threads.c"), mode, "200"], as_user)
                stacks, threads, truth = self.attach_to(server, as_user=as_user)
                self.assertAlmostEqual(sum(in_kernel(stacks).values()) / truth["others"], 1, delta=0.15)
                self.assertEqual(weight(stacks, "[truncated]"), 0)
                self.assertIn(name, threads[0]["name"])


main()
