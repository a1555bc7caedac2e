"""OpenMP regions of unmodified programs, and the order of waits beside an idle pool."""

import subprocess

from support.live import LiveTest, main, truths


class Regions(LiveTest):
    def regions_of(self, source, compiler, **how):
        self.need(compiler)
        try:
            program = self.compile(source, "-fopenmp", compiler=compiler)
        except subprocess.CalledProcessError:
            self.skipTest(f"{compiler} has no OpenMP runtime")
        path, done = self.record(program, **how)
        return self.report(path, "--view", "regions")["rows"], truths(done.stdout), path

    def assert_near(self, seen_us, true_us, slack_us=0):
        self.assertAlmostEqual(seen_us, true_us, delta=0.2 * true_us + 30_000 + slack_us)

    def starved_us(self, path):
        """Waits for a core are placed only roughly, so a busy machine widens the bounds."""
        return sum(row["wait_us"] for row in self.report(path, "--view", "waits")["rows"]
                   if row["kind"] == "runnable")

    def check_c(self, compiler, **how):
        rows, truth, path = self.regions_of("threads/regions.c", compiler, **how)
        self.assertEqual(sorted(row["name"] for row in rows), ["even", "skewed"])
        slack = self.starved_us(path) / 2
        for row in rows:
            name = row["name"]
            self.assert_near(row["cpu_us"] - row["spin_us"], 400_000)
            self.assertEqual(row["line"], truth[f"{name}_line"])
            self.assert_near(row["wall_us"], truth[f"{name}_wall"], slack)
            self.assertEqual(len(row["per_thread"]), 2)
            for number, thread in enumerate(row["per_thread"]):
                self.assert_near(thread["work_us"], truth[f"{name}_{number}"], slack)
                self.assert_near(thread["work_us"] + thread["spin_us"] + thread["asleep_us"],
                                 truth[f"{name}_wall"], slack)
            work = [thread["work_us"] for thread in row["per_thread"]]
            self.assertAlmostEqual(row["imbalance_pct"], 100 - 50 * sum(work) / max(work),
                                   delta=0.1)
        return path

    def test_gcc(self):
        self.check_c("gcc")

    def test_gcc_by_ptrace(self):
        self.check_c("gcc", no_perf=True, as_user=True)

    def test_llvm_whose_runtime_also_reports_frames_through_itt(self):
        frames = self.report(self.check_c("clang"), "--view", "frames")["rows"]
        counts = {row["name"].split("$")[0]: row["count"] for row in frames
                  if "$omp$parallel" in row["name"]}
        self.assertEqual(counts, {"even": 10, "skewed": 10})

    def test_spinning_is_not_work(self):
        rows, _, _ = self.regions_of("threads/regions.c", "gcc", env={"OMP_WAIT_POLICY": "active"})
        skewed = next(row for row in rows if row["name"] == "skewed")
        self.assertGreater(skewed["spin_us"], 0)
        self.assert_near(skewed["cpu_us"] - skewed["spin_us"], 400_000)

    def test_fortran(self):
        (row,), truth, path = self.regions_of("threads/triangle.f90", "gfortran")
        self.assertIn("add_up", row["name"])
        self.assertEqual(row["line"], 11)
        self.assert_near(row["wall_us"], truth["wall"], self.starved_us(path) / 2)
        self.assertEqual(row["threads"], 2)


class IdlePool(LiveTest):
    def test_a_short_nap_outranks_long_idle_waits(self):
        for no_perf in (False, True):
            with self.subTest(no_perf=no_perf):
                path, _ = self.record(self.compile("threads/phases.c"), no_perf=no_perf)
                rows = [row for row in self.report(path, "--view", "waits")["rows"]
                        if row["kind"] != "runnable"]
                pool = next(row for row in rows if row["name"] == "idle_worker")
                self.assertEqual(rows[0]["name"], "back_off")
                self.assertGreater(pool["wait_us"], 10 * rows[0]["wait_us"])
                self.assertEqual((pool["idle"], pool["threads"], pool["object"]),
                                 (True, 16, "work_ready"))
                summary = self.dwell("report", "--view", "summary", path).stdout
                self.assertIn("back_off", summary)
                self.assertNotIn("work_ready", summary)


main()
