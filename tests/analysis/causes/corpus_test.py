"""Scores `dwell explain` on frozen recordings of the slow programs in bench/cures.

answers.json has, for each recording, the cures that are right on each line and what the fixed twin
saved. `bench/cures.py --freeze core memory threads` renews it all. Nothing here depends on the
machine, so a change to the model's ranges or to the choice of a cure shows as a change in these
scores.
"""

import json

from support import live

FOLDER = live.SOURCE / "tests" / "fixtures" / "cures"
CAUSES = {"vectorise": "compute", "break-chain": "compute", "avoid-division": "compute",
          "remove-branch": "branches", "group-by-kind": "branches", "shrink-data": "memory",
          "reorder-loops": "memory", "prefetch": "memory", "pad-shared": "sharing"}


class Corpus(live.LiveTest):
    scored = {}

    def setUp(self):
        super().setUp()
        if not self.scored:
            for name, answer in json.loads((FOLDER / "answers.json").read_text()).items():
                rows = json.loads(self.dwell("explain", "--format", "json", FOLDER / name).stdout)["rows"]
                cures = {cure for line in answer["cures"].values() for cure in line}
                self.scored[name] = {**answer, "right": cures, "rows": rows}
        self.curable = {name: {**case, **case["rows"][0]} for name, case in self.scored.items()
                        if case["right"] != {"none"}}

    def assert_share(self, least, holds):
        misses = {name: [case.get(key) for key in ("cause", "cure", "line", "saves_pct", "gain")]
                  for name, case in self.curable.items() if not holds(case)}
        self.assertGreaterEqual(1 - len(misses) / len(self.curable), least, misses)

    def test_the_first_row_has_the_right_cure(self):
        self.assert_share(0.95, lambda case: case.get("cure") in case["right"])

    def test_at_the_right_line(self):
        self.assert_share(0.9, lambda case: case.get("cure") in case["cures"].get(str(case.get("line")), []))

    def test_savings_are_within_15_points(self):
        self.assert_share(0.75, lambda case: abs((case.get("saves_pct") or 0) - case["gain"]) <= 15)

    def test_intervals_hold_the_saving(self):
        self.assert_share(0.8, lambda case: case.get("cure")
                          and case["saves_pct_low"] <= case["gain"] <= case["saves_pct_high"])

    def test_the_cause_is_the_one_that_the_cure_removes(self):
        self.assert_share(0.85, lambda case: case["cause"] == CAUSES.get(case.get("cure"), case["cause"]))

    def test_each_way_in_which_threads_hold_each_other_up_has_its_cure(self):
        for name, cure, verdict in [
            ("lock_each.gcc", "shorten-lock", "contends for a lock"),
            ("omp_critical.gcc", "shorten-lock", "critical section"),
            ("sleep_locked.gcc", "shorten-lock", "sleeps under a lock"),
            ("serial_phase.g++", "parallelise", "in one thread"),
            ("uneven_ranges.rustc", "balance", "unevenly"),
        ]:
            with self.subTest(name):
                case = self.curable[f"{name}.dwell"]
                self.assertEqual(case["cure"], cure)
                self.assertIn(verdict, case["verdict"])
                self.assertNotEqual(case["cause"], "io")

    def test_cures_that_a_neighbouring_one_could_be_taken_for(self):
        for name, cure in [("base_counts.rustc", "remove-branch"), ("monte_pi.clang", "cheaper-call"),
                           ("poly_hash.gcc", "break-chain"), ("poll_flag.gcc", "overlap-wait")]:
            with self.subTest(name):
                case = self.curable[f"{name}.dwell"]
                self.assertEqual(case["cure"], cure)
                self.assertAlmostEqual(case["saves_pct"], case["gain"], delta=15)

    def test_a_loop_that_no_edit_helps_gets_no_cure(self):
        causes = {}
        for name, case in self.scored.items():
            if name not in self.curable:
                hottest = max(case["rows"], key=lambda row: row["share_pct"])
                self.assertIsNone(hottest.get("cure"), name)
                causes[name.split(".")[0]] = hottest["cause"]
        self.assertEqual(causes, {"blur_blocks": "compute", "scale_vectors": "compute", "triad": "memory"})


if __name__ == "__main__":
    live.main()
