"""The long turns of an event loop that has no markers."""

from support.live import LiveTest, main, truths


class Stalls(LiveTest):
    def stalls(self, source, *arguments):
        if source == "perf":
            self.need_perf_events()
        path, done = self.record(self.compile("servers/loop.c"), *arguments, as_user=True,
                                 options=["--source", source])
        verdict = self.report(path, "--view", "summary")["summary"]["verdict"]
        return self.report(path, "--view", "stalls")["rows"], verdict, truths(done.stdout, False)

    def check(self, source, *arguments):
        rows, verdict, truth = self.stalls(source, *arguments)
        lengths = [row["duration_us"] for row in rows]
        self.assertEqual(lengths, sorted(lengths, reverse=True))
        self.assertEqual(set(truth), {"rebuild_index", "ask_backend"})
        for name, microseconds in truth.items():
            found = sum(row["duration_us"] for row in rows if row["name"] == name)
            self.assertAlmostEqual(found, microseconds, delta=0.3 * microseconds + 30000, msg=rows)
            self.assertGreater(found, 0, rows)
        self.assertNotIn("load_settings", [row["name"] for row in rows])
        self.assertIn("stalled", verdict)

    def test_a_turn_that_computes_and_one_that_blocks(self):
        for source in ("perf", "ptrace"):
            with self.subTest(source):
                self.check(source, "calm")

    def test_a_loop_that_never_blocks_between_its_turns(self):
        self.check("perf", "saturated", 2000)

    def test_being_busy_is_no_stall(self):
        self.assertNotIn("stalled", self.stalls("perf", "steady", 3000)[1])

    def test_a_program_without_a_loop_has_none(self):
        path, _ = self.record(self.compile("workloads/waits.c"), 3)
        self.assertEqual(self.report(path, "--view", "stalls")["rows"], [])


main()
