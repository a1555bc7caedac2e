"""dwell record -e, on software events."""

from support.live import LiveTest, main, truths, weight


class Events(LiveTest):
    def setUp(self):
        self.need_perf_events()

    def test_page_faults_are_charged_to_the_stacks_that_took_them(self):
        program = self.compile("counters/faults.c")
        path, done = self.record(program, 1000, 3, options=["-e", "page-faults/period=50/"])
        stacks = self.folded(path, "--metric", "page-faults/period=50/")
        lost = 50 * self.report(path)["summary"]["lost_samples"]
        for name, faults in truths(done.stdout).items():
            self.assertAlmostEqual(weight(stacks, "main", name), faults, delta=0.1 * faults + lost)
        self.assertLessEqual(weight(stacks, "no_faults"), 100)

    def test_an_event_is_a_metric_of_the_views(self):
        program = self.compile("counters/faults.c")
        path, done = self.record(program, 2000, 15, options=["-e", "page-faults,cpu-clock"])
        faults = sum(truths(done.stdout).values())
        events = {row["name"]: row for row in self.report(path, "--view", "events")["rows"]}
        self.assertAlmostEqual(events["page-faults"]["total"] / faults, 1, delta=0.35)
        self.assertEqual(events["page-faults"]["counted_pct"], 100)
        for view in ("functions", "lines", "modules", "loops", "tree"):
            rows = self.report(path, "--view", view, "--metric", "page-faults")["rows"]
            self.assertGreater(max(row["total"] for row in rows), 0.3 * faults, view)
        self.assertIn("total_us", self.report(path, "--metric", "cpu-clock")["rows"][0])

    def test_a_missing_event_is_named(self):
        missing, mark = "cpu_absent/event=1/", self.fresh_path(".ran")
        done = self.dwell("record", "-e", missing, "--", "touch", mark, status=125)
        self.assertIn("no PMU called cpu_absent", done.stderr)
        self.assertFalse(mark.exists())
        path, _ = self.record("true", options=["-e", f"{missing},page-faults"])
        self.assertIn("is unavailable", " ".join(self.report(path)["warnings"]))
        self.dwell("report", "--metric", missing, path, status=2)

    def test_events_are_refused_where_they_cannot_be_sampled(self):
        for how, options in (({"no_perf": True}, []), ({}, ["--source", "ptrace"])):
            done = self.dwell("record", "-e", "page-faults", *options, "--", "true", status=125, **how)
            self.assertIn("perf events", done.stderr)


main()
