"""Calls that are counted by patching are exact, and the program does not notice."""

import platform
import subprocess
import unittest

from counting import CountingTest
from support.live import main, truths


@unittest.skipUnless(platform.machine() == "x86_64", "only x86-64 code is patched")
class CallsTest(CountingTest):
    def test_the_workload_matches_from_each_compiler_and_level(self):
        self.need("gcc", "clang")
        for compiler in "gcc", "clang":
            for level in "-O0", "-O1", "-O2", "-O3":
                with self.subTest(compiler=compiler, level=level):
                    program = self.compile("workloads/calls.c", level, compiler=compiler)
                    path, done = self.count(program, 100, as_user=True)
                    truth = truths(done.stdout)
                    self.assert_holds(self.calls(path), {
                        name: truth[name] for name in ("tiny", "fib", "repeat", "grid")})

    def test_every_kind_of_transfer_has_its_true_caller(self):
        self.need("gcc", "clang")
        for compiler, *flags in (("gcc", "-O2"), ("gcc", "-Os", "-no-pie"), ("gcc", "-O2", "-static"),
                                 ("clang", "-Os"), ("clang", "-O0")):
            with self.subTest(compiler=compiler, flags=flags):
                program = self.compile("count/transfers.c", *flags, compiler=compiler)
                path, done = self.count(program, status=7, as_user=True)
                self.assert_holds(self.pairs(path), truths(done.stdout))

    def test_threads_and_processes_that_die_young_disturb_nothing(self):
        path, done = self.count(self.compile("count/short_lives.c"))
        self.assert_holds(self.pairs(path), truths(done.stdout))
        self.assertNotRegex(" ".join(self.report(path)["warnings"]), "not exact|not counted")

    def test_no_thread_is_left_stopped_while_another_is_set_up(self):
        path, _ = self.count(self.compile("count/crowds.c"), options=["-F", 10000])
        self.assert_holds(self.calls(path), {"arrive": 200 * 16})

    def test_exceptions_pass_and_inlined_functions_are_named(self):
        self.need("c++")
        path, done = self.count(self.compile("count/throws.cpp", compiler="c++"))
        self.assertIn("caught 100", done.stdout)
        self.assert_holds(self.pairs(path), truths(done.stdout))
        folded_in = [row for row in self.report(path)["rows"] if "folded_in" in row["name"]]
        self.assertEqual([(row["calls"], row["inlined"]) for row in folded_in], [(None, True)])

    def test_code_without_room_is_counted_or_listed(self):
        path, _ = self.count(self.compile("count/awkward.s"))
        self.assert_holds(self.pairs(path), {
            "main>three_bytes": 10, "calls_at_once>three_bytes": 10, "branches_away>three_bytes": 10,
            "main>loops_at_once": 10, "loops_at_once>loops_at_once": None, "main>reads_nearby": 10})
        self.assert_holds(self.calls(path), {"one_byte": None, "entered_midway": None})
        self.assertRegex(self.dwell("report", path).stdout,
                         r"Not counted: .*one_byte \(there is no room")

    def test_libraries_that_share_an_address_keep_their_calls(self):
        host = self.compile("count/plugin.c")
        first, second = (self.compile("count/plugin.c", "-shared", "-fPIC", f"-DPLUGIN={name}",
                                      name=f"lib{name}.so") for name in ("first", "second"))
        path, _ = self.count(host, first, second, first)
        self.assert_holds(self.pairs(path), {
            "first>called_back": 200, "second>called_back": 100, "main>first": None})
        path, _ = self.count(host, first, second, first, options=["--in", "libfirst|^second$|^dlopen$"])
        self.assert_holds(self.calls(path), {"first": 2, "second": 1, "dlopen": 3, "called_back": None})

    def test_libraries_that_pile_up_are_each_counted(self):
        plugin = self.compile("growth/plugin.c", "-shared", "-fPIC").read_bytes()
        for number in range(30):
            (self.folder / f"plugin-{number}.so").write_bytes(plugin)
        path, _ = self.count("env", "-C", self.folder, self.compile("growth/hoarder.c"), "libraries", 30,
                             options=["--in", "^work$"])
        rows = self.report(path, "--metric", "calls", "--limit", 100)["rows"]
        self.assertEqual({row["module"]: row["self"] for row in rows if row["self"]},
                         {f"plugin-{number}.so": 1 for number in range(30)})

    def test_each_thread_has_its_own_counts(self):
        path, _ = self.count(self.compile("workloads/calls.c", "-O2", compiler="gcc"), 100)
        rows = self.report(path, "--metric", "calls", "--per-thread")["rows"]
        self.assertEqual(sorted(row["self"] for row in rows if row["name"] == "tiny"), [30000, 70000])

    def test_a_thread_counts_apart_from_a_parent_that_hurries_on(self):
        path, _ = self.count(self.compile("count/busy_parent.c"))
        rows = self.report(path, "--metric", "calls", "--per-thread")["rows"]
        self.assertEqual([row["self"] for row in rows if row["name"] == "step"], [1000] * 100)

    def test_the_cost_of_counting_is_apart(self):
        path, _ = self.count(self.compile("workloads/calls.c", "-O2", compiler="gcc"), 200000)
        stacks = self.folded(path)
        self.assertGreater(stacks[("[counting]",)], 0)
        self.assertEqual([stack for stack in stacks if "[generated code]" in stack], [])
        self.assertEqual({stack[-2] for stack in stacks if stack[-1] == "tiny"}, {"repeat"})

    def test_a_signal_that_interrupts_counting_has_the_programs_own_callers(self):
        self.need("gcc")
        path, _ = self.count(self.compile("count/interrupted.c", compiler="gcc"))
        handling = [stack for stack in self.folded(path, "--no-inline") if "on_step" in stack]
        self.assertEqual([stack for stack in handling if stack[0] != "_start"], [])
        # The frame before the handler is the one that returns from the signal.
        interrupted = {stack[stack.index("main"):stack.index("on_step") - 1] for stack in handling if "outer" in stack}
        self.assertEqual(interrupted, {("main", "outer"), ("main", "outer", "jumps"), ("main", "outer", "inner")})
        self.assertNotIn("generated code", " ".join(self.report(path)["warnings"]))

    def test_it_counts_where_perf_is_refused(self):
        path, done = self.count(self.compile("workloads/calls.c", "-O2", compiler="gcc"), 10,
                                no_perf=True, as_user=True)
        self.assertEqual(self.calls(path)["tiny"], truths(done.stdout)["tiny"])

    def test_a_program_outlives_a_killed_recorder(self):
        script = "import sys; print(flush=True); sys.stdin.read(); import ssl; print('whole')"
        command = self.command_for(["count", "-o", self.fresh_path(), "--", "python3", "-c", script])
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              **self.options_for()) as recorder:
            recorder.stdout.readline()
            recorder.kill()
            recorder.wait()
            recorder.stdin.close()
            self.assertEqual(recorder.stdout.read(), "whole\n")

    def test_mistakes_are_named(self):
        for options, words in (([], "nothing to count"), (["--select", "lops", "true"], "not 'lops'"),
                               (["--in", "(", "true"], "not a regular expression")):
            self.assertIn(words, self.dwell("count", *options, status=125).stderr)
        self.count("./absent", status=127)
        self.assertIn("matches no function", self.count("true", options=["--in", "zzz"])[1].stderr)


if __name__ == "__main__":
    main()
