"""Loops, blocks and caches, as counted under Valgrind."""

import platform
import unittest
from pathlib import Path

from counting import CountingTest
from support.live import PROGRAMS, main, truths


class SimulationTest(CountingTest):
    def setUp(self):
        self.need("valgrind", "gcc", "clang")

    def loops(self, *paths, function):
        rows = self.report(paths[-1], "--view", "loops", *paths[:-1])["rows"]
        return [row for row in rows if row["function"] == function]

    def test_trips_match_from_each_compiler_and_level(self):
        for compiler in "gcc", "clang":
            for level in "-O0", "-O1", "-O2", "-O3":
                with self.subTest(compiler=compiler, level=level):
                    program = self.compile("workloads/calls.c", level, compiler=compiler)
                    path, done = self.count(program, 20, options=["--select", "loops"], as_user=True)
                    truth = truths(done.stdout)
                    self.assert_holds(self.calls(path), {"tiny": truth["tiny"], "fib": truth["fib"]})
                    loops = self.loops(path, function="grid")
                    for depth, name in (1, "grid_outer_trips"), (2, "grid_inner_trips"):
                        rounds = sum(loop["trips"] * (loop["unrolled"] or 1)
                                     for loop in loops if loop["depth"] == depth)
                        self.assertEqual(rounds, truth[name], loops)

    def test_calls_are_exact_across_fork_and_exec(self):
        program = self.compile("count/forks.c")
        path, done = self.count(program, options=["--select", "blocks"])
        self.assert_holds(self.pairs(path), truths(done.stdout))

    def test_blocks_add_up_to_the_instructions_of_their_function(self):
        path, _ = self.count(self.compile("count/loops.c", compiler="gcc"), options=["--select", "blocks"])
        blocks = [row for row in self.report(path, "--view", "blocks")["rows"] if row["function"] == "helper"]
        helper = next(row for row in self.report(path)["rows"] if row["name"] == "helper")
        self.assertEqual(sum(block["entries"] * block["length"] for block in blocks), helper["self"])
        self.assertEqual(sorted({block["entries"] for block in blocks}), [100, 20000])

    def test_caches_are_simulated_at_this_machines_size(self):
        path, done = self.count(self.compile("count/loops.c", compiler="gcc"), options=["--select", "cache"])
        self.assertIn("simulated", done.stderr)
        size = Path("/sys/devices/system/cpu/cpu0/cache/index0/size")
        if size.exists():
            self.assertIn(f"D1 cache: {int(size.read_text().strip()[:-1]) << 10} B", " ".join(done.stderr.split()))
        for view, key in ("functions", "name"), ("loops", "function"), ("lines", "name"):
            report = self.report(path, "--view", view)
            self.assertIsNone(report["summary"].get("cpu_us"))
            misses = {name: max(row["simulated_l1d_misses"] or 0 for row in report["rows"] if row[key] == name)
                      for name in ("by_rows", "by_columns")}
            self.assertAlmostEqual(misses["by_rows"] / 2**20, 1 / 16, delta=0.035)
            self.assertAlmostEqual(misses["by_columns"] / 2**20, 1, delta=0.01)

    def test_a_timed_run_beside_it_gives_the_time_of_a_trip(self):
        program = self.compile("count/loops.c", compiler="gcc")
        counted, _ = self.count(program, 50000, options=["--select", "loops"])
        timed, _ = self.record(program, 50000)
        [alone] = self.loops(counted, function="helper")
        [loop] = self.loops(counted, timed, function="helper")
        self.assertIsNone(alone["trip_us"])
        self.assertEqual(loop["trips"], 50000 * 200)
        self.assertGreater(loop["total_us"], 0)
        self.assertAlmostEqual(loop["trip_us"], loop["total_us"] / loop["trips"], delta=1e-5)

    def test_clangs_debug_information_of_several_files_is_no_obstacle(self):
        program = self.compile("count/plugin.c", "-DPLUGIN=unused", str(PROGRAMS / "count/loops.c"), "-O1",
                               compiler="clang", name="two-files")
        path, _ = self.count(program, options=["--select", "loops"])
        [loop] = self.loops(path, function="by_rows")[:1]
        self.assertEqual((loop["entries"], Path(loop["file"]).name), (1, "loops.c"))

    def test_a_missing_valgrind_is_named(self):
        done = self.count("/bin/true", options=["--select", "loops"], env={"PATH": "/absent"}, status=125)[1]
        self.assertIn("Install the package valgrind", done.stderr)

    def test_the_programs_status_is_passed_on(self):
        self.count("sh", "-c", "exit 9", options=["--select", "loops"], status=9)
        self.count("./absent", options=["--select", "loops"], status=127)

    @unittest.skipUnless(platform.machine() == "x86_64", "the instruction is x86-64's")
    def test_an_instruction_that_valgrind_lacks_is_named(self):
        program = self.compile("count/loops.c", "-O3", "-mavx512f", compiler="gcc")
        path, done = self.count(program, options=["--select", "loops"], status=125)
        self.assertRegex(done.stderr, "cannot run an instruction in .*vectors.*-march")
        self.assertFalse(path.exists())


if __name__ == "__main__":
    main()
