"""The perf source against programs that know the truth about themselves."""

from support.live import PROGRAMS, LiveTest, main, truths, weight


class Sampling(LiveTest):
    def setUp(self):
        self.need_perf_events()

    def test_shares_are_true_with_and_without_root(self):
        for as_user in (False, True):
            path, done = self.record(self.compile("workloads/shares.c"), 600, as_user=as_user)
            stacks, summary = self.folded(path), self.report(path)["summary"]
            truth = truths(done.stdout)
            for name, frame in (("heavy", "heavy"), ("medium", "medium_[i]"), ("light", "light")):
                self.assert_share(weight(stacks, "main", frame), weight(stacks, "main"),
                                  truth[name] / sum(truth.values()), summary["samples"])
            self.assertEqual(summary["source"], "perf")
            self.assertEqual(summary["stacks_truncated"], 0)
            self.assertAlmostEqual(summary["cpu_us"] / sum(truth.values()), 1, delta=0.1)

    def test_a_loop_in_step_with_the_rate_is_seen_in_proportion(self):
        for rate, period in ((1000, 1_000_000), (2000, 1_000_000)):
            path, _ = self.record(self.compile("workloads/lockstep.c"), period, 1000,
                                  options=["-F", rate])
            stacks = self.folded(path)
            brief, bulk = weight(stacks, "brief"), weight(stacks, "bulk")
            self.assert_share(brief, brief + bulk, 0.2, self.report(path)["summary"]["samples"])

    def test_no_stack_has_an_invented_caller(self):
        path, _ = self.record(self.compile("workloads/saw.c"), 100, 400, as_user=True)
        stacks = self.folded(path)
        for side, other in (("left", "right"), ("right", "left")):
            self.assertGreater(weight(stacks, "main", side, f"{side}_leaf"), 0)
            self.assertEqual(weight(stacks, other, f"{side}_leaf"), 0)

    def test_the_kernels_time_has_a_row_without_root(self):
        path, _ = self.record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=8000",
                              as_user=True)
        in_kernel = sum(amount for stack, amount in self.folded(path).items()
                        if stack[-1].endswith(("[kernel]", "_[k]")))
        self.assertGreater(in_kernel / self.report(path)["summary"]["cpu_us"], 0.8)

    def test_every_short_process_is_listed_and_their_time_is_shown(self):
        path, _ = self.record("sh", "-c", (PROGRAMS / "workloads/storm.sh").read_text(), "storm", 100,
                              as_user=True)
        report = self.report(path, "--view", "processes")
        self.assertEqual(len(report["rows"]), 101)
        self.assertGreater(sum(self.folded(path).values()), 0.97 * report["summary"]["cpu_us"])

    def test_thousands_of_threads(self):
        for count, waves in ((2000, 1), (10, 300)):
            path, _ = self.record(self.compile("recording/crowd.c"), count, waves, 100, as_user=True)
            self.assertEqual(len(self.report(path, "--view", "threads")["rows"]), count * waves + 1)
            self.assertLess(path.stat().st_size, 150 * count * waves)

    def test_repeat_keeps_the_runs_in_one_file(self):
        path, done = self.record(self.compile("workloads/shares.c"), 20, options=["--repeat", 3])
        self.assertEqual(done.stdout.count("truth heavy"), 3)
        self.assertEqual(len(self.report(path, "--view", "processes")["rows"]), 3)


main()
