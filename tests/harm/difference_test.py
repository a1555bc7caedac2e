"""Each class of system call ends under dwell as it does alone.

The program's options are at the top of tests/programs/harm/system_calls/main.c."""

import contextlib
import os
import subprocess
import time

from support import live

FAST = ["-F", 5000]
PERF = ["record", "--source", "perf", *FAST]
PTRACE = ["record", "--source", "ptrace", *FAST]
# Debian keeps the kernel's headers, which serve both sizes, in the 64-bit folder.
I386 = ["-m32", "-Wno-psabi", "-idirafter", "/usr/include/x86_64-linux-gnu"]
TIME64 = [*I386, "-D_TIME_BITS=64", "-D_FILE_OFFSET_BITS=64"]
BLOCK_MS = 6000 if live.EMULATED else 1500


class Difference(live.LiveTest):
    maxDiff = None
    alone = {}

    def build(self, flags=()):
        """Returns the program, and the lines that it prints alone."""
        first, *rest = sorted((live.PROGRAMS / "harm/system_calls").glob("*.c"))
        program = self.compile(first, *rest, "-O1", *flags, name=f"system_calls_{len(flags)}")
        if program not in self.alone:
            done = subprocess.run([program, "-i", "-t", "2"], capture_output=True,
                                  **self.options_for(as_user=True))
            self.assertEqual(done.returncode, 0, done.stdout)
            self.alone[program] = set(done.stdout.splitlines())
        return program, self.alone[program]

    def assert_same(self, output, alone):
        lines = set(output.splitlines())
        if lines - alone:
            self.fail("\n".join(["these calls ended otherwise:", *sorted(lines - alone)]))
        self.assertEqual(lines, alone)

    def check_launched(self, way, *options, flags=()):
        program, alone = self.build(flags)
        path = self.fresh_path()
        done = self.dwell(*way, "-o", path, "--", program, *options, as_user=True, status=None)
        self.assert_same(done.stdout, alone)
        self.assertEqual(done.returncode, 0, done.stderr)
        return path

    def start(self, *options):
        process = subprocess.Popen([self.build()[0], *map(str, options)], stdout=subprocess.PIPE,
                                   **self.options_for(as_user=True))
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def visit(self, way, process, seconds):
        """Attaches for a while. False if the program had ended."""
        done = self.dwell(*way, "-o", self.fresh_path(), "-p", process.pid, "--duration", seconds,
                          as_user=True, status=None)
        if done.returncode:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(30)
            self.assertIsNotNone(process.poll(), done.stderr)
        return done.returncode == 0

    def assert_ends_as_alone(self, process):
        self.assert_same(process.communicate(timeout=180)[0], self.build()[1])

    def check_visits(self, way, *options):
        process, visits = self.start(*options), 0
        while process.poll() is None:
            visits += self.visit(way, process, 0.2)
        self.assert_ends_as_alone(process)
        self.assertGreater(visits, 0)

    def test_ptrace(self):
        self.check_launched(PTRACE)

    def test_ptrace_with_ignored_signals(self):
        self.check_launched(PTRACE, "-i", "-t", 5)

    def test_ignored_signals_leave_long_waits_their_length(self):
        self.check_launched(["record", "--source", "ptrace"], "-i", "-b", BLOCK_MS)

    def test_perf_below_a_large_frame(self):
        self.need_perf_events()
        stacks = self.folded(self.check_launched(PERF, "-d", "-i"))
        self.assertGreater(live.weight(stacks, "main", "run_deep", "call"), 0)

    def test_locks(self):
        self.check_launched(["record", "--locks", *FAST], "-i", "-t", 2)

    def test_heap(self):
        self.check_launched(["record", "--heap-interval", 1, *FAST], "-i", "-t", 2)

    def test_count(self):
        self.need_x86()
        self.check_launched(["count", *FAST], "-i", "-t", 5)

    def test_32_bit_programs(self):
        self.need_x86()
        for flags in I386, TIME64:
            with self.subTest(flags):
                self.check_launched(PTRACE, "-i", "-t", 5, flags=flags)

    def test_attaching_and_detaching_while_every_call_blocks(self):
        process = self.start("-b", BLOCK_MS)
        time.sleep(0.55 * BLOCK_MS / 1000)
        visited = self.visit(PTRACE, process, 0.1)
        self.assert_ends_as_alone(process)
        if not visited:
            self.skipTest("the machine was too busy to attach before the calls ended")

    def test_ptrace_coming_and_going(self):
        self.check_visits(PTRACE, "-i")

    def test_perf_coming_and_going_below_a_large_frame(self):
        self.need_perf_events()
        self.check_visits(PERF, "-d", "-i")

    def need_x86(self):
        if os.uname().machine != "x86_64":
            self.skipTest("only on x86-64 are functions patched and 32-bit programs sampled")


live.main()
