"""dwell.h and ITT: frames, tasks, counters, and starting and stopping from inside."""

import subprocess

from support.live import SOURCE, LiveTest, main, truths, weight


class Marks(LiveTest):
    def rows(self, path, view, *options):
        return {row["name"]: row for row in self.report(path, "--view", view, *options)["rows"]}

    def counts(self, path, view):
        return {name: row["count"] for name, row in self.rows(path, view).items()}

    def game(self):
        if not hasattr(Marks, "recorded"):
            path, done = self.record(self.compile("marks/game.c"), as_user=True)
            Marks.recorded = path, truths(done.stdout)
        return Marks.recorded

    def test_frames_have_counts_rate_and_percentiles(self):
        path, truth = self.game()
        report = self.report(path, "--view", "frames")
        (tick,) = report["rows"]
        self.assertEqual((tick["name"], tick["count"]), ("tick", 100))
        self.assertAlmostEqual(tick["total_us"] / truth["frames"], 1, delta=0.1)
        self.assertGreater(tick["min_us"], 2900)
        self.assertGreater(tick["p99_us"], 200_000)
        self.assertLess(tick["p50_us"], tick["p99_us"])
        last = next(row for row in report["slowest"] if row["number"] == 100)
        self.assertAlmostEqual(tick["per_second"] * (tick["total_us"] - last["length_us"]) / 1e6,
                               99,
                               delta=10)
        self.assertEqual(report["counters"], [
            {"name": "monsters", "count": 100, "min": 1, "mean": 50.5, "max": 100, "last": 100}])

    def test_slow_frames_are_explained_with_their_waits(self):
        report = self.report(self.game()[0], "--view", "frames")
        extra = [(row["name"], row["kind"]) for row in report["extra"] if row["kind"] != "runnable"]
        self.assertEqual(extra[:2], [("load_level", "sleep"), ("collect_garbage", "cpu")])
        self.assertLessEqual({25, 50, 75, 100}, {row["number"] for row in report["slowest"]})

    def test_tasks_nest(self):
        path, truth = self.game()
        tasks = self.rows(path, "tasks")
        self.assertEqual(self.counts(path, "tasks"),
                         {"update": 100, "simulate": 100, "draw": 100, "collect": 4, "load": 4})
        self.assertAlmostEqual(tasks["load"]["total_us"] / truth["load_level"], 1, delta=0.1)
        inner = sum(tasks[name]["total_us"] for name in ("simulate", "collect", "load"))
        self.assertAlmostEqual(tasks["update"]["total_us"] - tasks["update"]["self_us"], inner,
                               delta=1)

    def test_marks_narrow_any_view(self):
        path, _ = self.game()
        collecting = self.folded(path, "--task", "collect")
        self.assertAlmostEqual(weight(collecting, "collect_garbage"), 160_000, delta=50_000)
        self.assertEqual(weight(collecting, "draw") + weight(collecting, "simulate"), 0)
        self.assertEqual(weight(self.folded(path, "--frame", "tick:24"), "collect_garbage"), 0)
        one = self.folded(path, "--frame", "tick:25", "--metric", "wait")
        self.assertGreater(weight(one, "load_level"), 150_000)
        self.assertLess(weight(one, "load_level"),
                        weight(self.folded(path, "--metric", "wait"), "load_level") - 450_000)
        slowest = self.folded(path, "--slowest", 4)
        self.assertGreater(weight(slowest, "collect_garbage"), 4 * weight(slowest, "draw"))

    def test_cpp_in_threads_and_children_with_either_source(self):
        self.need("g++")
        for no_perf in (False, True):
            with self.subTest(no_perf=no_perf):
                path, _ = self.record(self.compile("marks/scopes.cpp", compiler="g++"),
                                      no_perf=no_perf)
                self.assertEqual(self.counts(path, "tasks"),
                                 {"request": 20100, 'parse <"é">': 20100})
                self.assertEqual(self.counts(path, "frames"), {"whole": 1})

    def test_fortran(self):
        self.need("gfortran")
        program = self.folder / "steps"
        subprocess.run(["gfortran", SOURCE / "include/dwell.f90",
                        SOURCE / "tests/programs/marks/steps.f90",
                        "-o", program], check=True, cwd=self.folder)
        subprocess.run([program], check=True)
        path, _ = self.record(program)
        self.assertEqual(self.counts(path, "frames"), {"step": 7})
        self.assertEqual(self.counts(path, "tasks"), {"solve": 7})

    def test_itt_with_its_pause_and_thread_name(self):
        path, _ = self.record(self.compile("marks/itt_client.c"))
        self.assertEqual(self.counts(path, "frames"), {"video": 8})
        self.assertEqual(self.counts(path, "tasks"), {"decode": 8})
        self.assertIn("the decoding thread", self.rows(path, "threads"))

    def test_start_and_stop(self):
        for no_perf in (False, True):
            with self.subTest(no_perf=no_perf):
                path, _ = self.record(self.compile("marks/start_stop.c"), options=["--paused"],
                                      no_perf=no_perf, as_user=True)
                stacks = self.folded(path)
                self.assertEqual(weight(stacks, "unwanted"), 0)
                self.assertAlmostEqual(weight(stacks, "wanted"), 150_000, delta=60_000)

    def test_no_sample_falls_outside_start_and_stop(self):
        for no_perf in (False, True):
            with self.subTest(no_perf=no_perf):
                path, _ = self.record(self.compile("marks/brief_starts.c"), no_perf=no_perf,
                                      options=["--paused", "-F", 10000], as_user=True)
                stacks = self.folded(path)
                self.assertEqual(weight(stacks, "unwanted"), 0)
                self.assertGreater(weight(stacks, "wanted"), 0)

    def test_the_header_needs_no_library_and_suits_old_standards(self):
        for flags in (["-std=gnu99", "-Wall", "-Wextra", "-Werror"], ["-DDWELL_DISABLE"],
                      ["-static"]):
            with self.subTest(flags):
                program = self.compile("marks/start_stop.c", *flags)
                self.assertNotIn(b"libdwell", program.read_bytes())
                subprocess.run([program], check=True)

    def test_lost_marks_make_no_long_task_or_frame(self):
        path, _ = self.record(self.compile("marks/overflow.c", f"-I{SOURCE}/src"))
        self.assertIn("5 marks came too fast", " ".join(self.report(path)["warnings"]))
        self.assertEqual(self.counts(path, "tasks"), {"after": 1})
        self.assertEqual(self.counts(path, "frames"), {})

    def test_a_program_that_scribbles_on_the_shared_memory_harms_no_recording(self):
        for seed in range(1, 5):
            with self.subTest(seed=seed):
                path, _ = self.record(self.compile("marks/scribble.c"), seed, options=["--locks"])
                self.assertGreater(weight(self.folded(path), "survive"), 10_000)
                for view in ("tasks", "frames", "locks"):
                    warnings = self.report(path, "--view", view)["warnings"]
                    self.assertIn("wrote over the agent's memory", " ".join(warnings))


main()
