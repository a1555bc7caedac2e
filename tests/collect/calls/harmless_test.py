"""Counting leaves the program's limits, sandbox and shadow stack alone, and may be killed anywhere."""

import itertools
import os
import platform
import subprocess
import unittest

from counting import CountingTest
from support.live import main, truths


@unittest.skipUnless(platform.machine() == "x86_64", "only x86-64 code is patched")
class HarmlessTest(CountingTest):
    def plain(self, *command):
        return subprocess.run(command, capture_output=True, check=True, **self.options_for()).stdout

    def assert_exact(self, path, expected):
        self.assert_holds(self.pairs(path), {pair: calls for pair, calls in expected.items() if ">" in pair})
        self.assertNotIn("not exact", " ".join(self.report(path)["warnings"]))

    def test_the_program_is_whole_wherever_dwell_is_killed(self):
        library = self.compile("count/whole.c", "-shared", "-fPIC", "-DLIBRARY", name="libwhole.so")
        killer = self.compile("count/dies_at.c", "-shared", "-fPIC")
        program = self.compile("count/whole.c", name="whole")
        expected = self.plain(program, library)
        for step in itertools.count(1):
            done = self.count(program, library, options=["-F", 1, "--in", "whole"], status=None,
                              env={"LD_PRELOAD": str(killer), "DIES_AT": str(step)})[1]
            self.assertEqual(done.stdout, expected, f"at step {step}")
            if "killed\n" not in done.stderr:
                break
        self.assertGreater(step, 50)

    def test_threads_use_up_no_limit(self):
        limit = 400_000
        command = ("sh", "-c", f"ulimit -v {limit}; ulimit -d 100000; ulimit -n 4; exec $0 1000",
                   self.compile("count/limited.c"))
        alone = truths(self.plain(*command))
        path, done = self.count(*command, as_user=True)
        counted = truths(done.stdout)
        self.assertAlmostEqual(counted["left"], alone["left"], delta=limit / 100)
        self.assertEqual(counted["descriptor"], alone["descriptor"])
        self.assert_exact(path, counted)

    def test_a_limit_with_no_room_for_the_counts_costs_only_counts(self):
        command = "sh", "-c", "ulimit -v 8000; exec $0 20", self.compile("count/limited.c")
        path, done = self.count(*command)
        self.assertAlmostEqual(truths(done.stdout)["left"], truths(self.plain(*command))["left"], delta=100)
        self.assertRegex(" ".join(self.report(path)["warnings"]), "not exact.*ulimit -v")

    def test_tables_grow_without_losing_a_call(self):
        path, done = self.count(self.compile("count/growing.c"), as_user=True)
        self.assert_exact(path, truths(done.stdout))

    def test_a_program_in_its_own_sandbox_lives_and_is_counted(self):
        program = self.compile("count/sandboxed.c", name="sandboxed")
        for options in [], ["--in", "sandboxed|libm"]:
            path, done = self.count(program, options=options, as_user=True)
            self.assert_exact(path, truths(done.stdout))
        self.assertIn("seccomp filter", self.count(program, "true")[1].stderr)

    def test_leaks_are_reported_as_without_dwell(self):
        program = self.compile("count/leaks.c", "-fsanitize=address")
        alone = subprocess.run([program], capture_output=True, **self.options_for())
        path, done = self.count(program, status=alone.returncode, as_user=True)
        for run in alone, done:
            self.assertIn("SUMMARY: AddressSanitizer: 77 byte(s) leaked in 1 allocation(s)", run.stderr)
        self.assert_exact(path, truths(done.stdout))

    def test_a_real_time_program_on_the_only_core_gets_its_answers(self):
        self.need("chrt", "taskset")
        prefix = "taskset", "-c", str(min(os.sched_getaffinity(0))), "chrt", "-f", "1"
        if subprocess.run([*prefix, "true"], capture_output=True).returncode:
            self.skipTest("real-time priorities are refused here")
        path = self.fresh_path()
        command = self.command_for(["count", "-o", path, "--", self.compile("count/limited.c"), 2])
        done = subprocess.run(["timeout", "-s", "KILL", "20", *prefix, *command], capture_output=True,
                              check=True, **self.options_for())
        self.assert_exact(path, truths(done.stdout))

    def test_a_handler_sees_a_fault_where_it_would_without_dwell(self):
        program = self.compile("count/faults.cpp", "-fnon-call-exceptions", compiler="c++")
        for mode in "throw", "skip", "forked":
            path, done = self.count(program, mode)
            self.assertEqual(done.stdout, self.plain(program, mode))
            self.assertRegex(" ".join(self.report(path)["warnings"]), "not exact.*fault")
        path, _ = self.count(program, "crash", status=None)
        self.assert_exact(path, {"main>load": 1})

    def test_generated_code_may_change_gs(self):
        program = self.compile("count/own_gs.c")
        for target in "memory", "nothing":
            path, done = self.count(program, target)
            self.assertEqual(done.stdout, "3000 calls, 0 bytes changed\n")
            self.assertIn("not exact", " ".join(self.report(path)["warnings"]))

    def test_each_return_matches_its_call(self):
        self.need("gcc")
        program = self.compile("count/shadow_stack.c", compiler="gcc")
        path, done = self.count(program)
        self.assertIn("0 of 10 returns mismatched", done.stdout)
        self.assert_exact(path, truths(done.stdout))


if __name__ == "__main__":
    main()
