"""Time off the CPU, without root."""

from support.live import LiveTest, main, truths, weight


class Waits(LiveTest):
    def setUp(self):
        self.need_perf_events()

    def test_each_wait_has_its_true_length_in_any_build(self):
        for flags in (["-O2"], ["-O0"], ["-fno-omit-frame-pointer"]):
            path, done = self.record(self.compile("workloads/waits.c", *flags), 30, as_user=True)
            stacks, truth = self.folded(path, "--metric", "wait"), truths(done.stdout)
            self.assertEqual(truth.pop("interrupted"), 0)
            found = {name: weight(stacks, "main", name) for name in truth}
            for table in found, truth:
                table["all"] = sum(table.values())
            # A wait that is missed goes to the next of a like length, and moves a thirtieth of its
            # function's time. On a crowded core, dwell also sees too few of the short naps.
            bounds = {"short_naps": 0.5, "long_nap": 0.4, "all": 0.1}
            for name, microseconds in truth.items():
                with self.subTest(flags=flags, name=name):
                    self.assertAlmostEqual(found[name] / microseconds, 1, delta=bounds.get(name, 0.2))
            threads = self.report(path, "--view", "threads")["rows"]
            self.assertTrue(threads)
            for row in threads:
                parts = row["cpu_us"] + row["runnable_us"] + row["blocked_us"]
                self.assertAlmostEqual(parts, row["wall_us"], delta=10)

    def test_a_wait_has_its_kind_and_its_file_or_peer(self):
        fifo = self.fresh_path(".fifo")
        path, done = self.record(self.compile("recording/wait_kinds.c"), fifo, as_user=True)
        peer = f"127.0.0.1:{truths(done.stdout)['port']:.0f}"
        for function, kind, what in (("on_condition", "condition", "ready"), ("on_child", "child", ""),
                                     ("on_socket", "socket", peer), ("on_fifo", "pipe", str(fifo))):
            rows = self.report(path, "--view", "waits", "--focus", function, "--ignore", "usleep")["rows"]
            longest = max((row for row in rows if row["kind"] != "runnable"),
                          key=lambda row: row["wait_us"])
            self.assertEqual(longest["kind"], kind)
            self.assertIn(what, longest.get("object") or "")


main()
