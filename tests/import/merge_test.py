"""dwell merge: sums, trees of merges, and what it refuses."""

from support.live import LiveTest, main, weight


class Merge(LiveTest):
    def merge(self, *parts, status=0):
        path = self.fresh_path()
        return path, self.dwell("merge", "-o", path, *parts, status=status)

    def text_file(self, text, suffix=".folded"):
        path = self.fresh_path(suffix)
        path.write_text(text)
        return path

    def runs(self, count):
        return [self.record(self.compile("workloads/waits.c"), 1, options=["--locks"])[0]
                for _ in range(count)]

    def test_a_tree_of_merges_gives_the_sum_of_its_leaves(self):
        leaves = self.runs(4)
        root, done = self.merge(self.merge(*leaves[:2])[0], self.merge(*leaves[2:])[0])
        self.assertIn("4 runs from 2 files", done.stderr)
        for metric in ("cpu", "wait"):
            parts = [self.folded(leaf, "--metric", metric) for leaf in leaves]
            whole = self.folded(root, "--metric", metric)
            self.assertLessEqual(set().union(*parts), set(whole))
            for stack, amount in whole.items():
                self.assertAlmostEqual(amount, sum(part.get(stack, 0) for part in parts), delta=4)

        def barrier_waits(path):
            return sum(row["waits"] for row in self.report(path, "--view", "locks")["rows"]
                       if row["name"] == "table_taken")

        self.assertEqual(barrier_waits(root), 4)

    def test_a_run_is_not_counted_twice(self):
        first, second = self.runs(2)
        for parts in ((first, first), (self.merge(first, second)[0], second)):
            path, done = self.merge(*parts, status=2)
            self.assertIn("count twice", done.stderr)
            self.assertFalse(path.exists())

    def test_different_metrics_stay_apart(self):
        (run,) = self.runs(1)
        counts = self.text_file("events: Ir\nfn=main\n1 500\n", ".callgrind")
        merged, _ = self.merge(run, counts)
        self.assertEqual(self.folded(merged), self.folded(run))
        self.assertEqual(self.report(merged, "--metric", "Ir")["rows"][0]["name"], "main")

    def test_one_metric_in_two_units_is_refused(self):
        _, done = self.merge(*self.runs(1), self.text_file("events: cpu\nfn=main\n1 500\n",
                                                           ".callgrind"), status=2)
        self.assertIn("cannot be added", done.stderr)

    def test_a_bad_part_leaves_the_old_result_alone(self):
        good = self.text_file("main;work 5\n")
        path, _ = self.merge(good)
        before = path.read_bytes()
        done = self.dwell("merge", "-o", path, good, self.folder / "absent.dwell", status=2)
        self.assertIn("absent.dwell", done.stderr)
        self.assertEqual(path.read_bytes(), before)
        self.assertEqual(weight(self.folded(path), "work"), 5)


main()
