"""`dwell whatif`, and the verdict on programs whose pace is not set by their hottest function."""

import csv
import json
from pathlib import Path

from support.live import LiveTest, main


class Pace(LiveTest):
    def read(self, *arguments):
        return json.loads(self.dwell(*arguments, "--format", "json").stdout)

    def assert_waits_for(self, path, argument):
        """On a busy machine the step may have under half of the time, and is then the longest."""
        self.assertRegex(json.dumps(self.read("explain", path)["summary"]["verdict"]),
                         rf"{argument} sets the pace|waits longest for \S+ {argument}")

    def check_stages(self, **how):
        path, _ = self.record(self.compile("pace/stages.c"), as_user=True, **how)
        rows = [row for row in self.read("explain", path)["rows"] if row["cause"] != "runnable"]
        self.assertEqual((rows[0]["name"], rows[0]["cure"]), ("store", "overlap-wait"))
        answer = self.read("whatif", "^decode$", "--by", "100", path)
        self.assertGreater(answer["rows"][0]["wall_us"], 0.8 * answer["summary"]["wall_us"])
        answer = self.read("whatif", "^store$", path)
        self.assertEqual([row["cut_pct"] for row in answer["rows"]], [10, 25, 50, 100])
        for row in answer["rows"]:
            self.assertTrue(row["wall_us_low"] <= row["wall_us"] <= row["wall_us_high"], row)
        self.assertAlmostEqual(answer["rows"][1]["wall_us"] / answer["summary"]["wall_us"], 0.76,
                               delta=0.08)
        return path

    def test_a_stage_that_sleeps_sets_the_pace(self):
        self.need_perf_events()
        self.check_stages()

    def test_the_same_by_ptrace_and_in_each_format(self):
        path = self.check_stages(no_perf=True)
        table = self.dwell("whatif", "^store$", "--by", "30", "--format", "csv", path).stdout
        self.assertEqual([float(row["cut_pct"]) for row in csv.DictReader(table.splitlines())], [30])
        self.assertIn("if store took less time",
                      self.dwell("shell", input=f"load {path}\nwhatif ^store$ --by 30\n").stdout)
        for arguments, complaint in [(["absent", path], "no function matches 'absent'"),
                                     (["store", "--by", "101", path], "--by"),
                                     (["store(", path], "regular expression"),
                                     ([], "which functions")]:
            self.assertIn(complaint, self.dwell("whatif", *arguments, status=2).stderr)

    def test_a_build_waits_for_its_slow_file(self):
        self.need("make")
        step, makefile = self.compile("pace/step.c", name="step"), self.fresh_path(".mk")
        Path(makefile).write_text("all: parser.c a.c b.c c.c\n"
                                  f"parser.c:\n\texec {step} $@ 400 >/dev/null\n"
                                  f"%.c:\n\texec {step} $@ 20 >/dev/null\n")
        path, _ = self.record("make", "-rsj2", "-f", makefile, env={"MAKEFLAGS": ""})
        self.assert_waits_for(path, "parser.c")

    def test_a_pipeline_waits_for_a_stage_and_its_pipes_are_not_io(self):
        step = self.compile("pace/step.c", name="step")
        path, _ = self.record("sh", "-c", f"{step} words.xz 400 | cat | wc -c")
        self.assert_waits_for(path, "words.xz")
        parts = self.read("explain", path)["summary"]["breakdown"]
        self.assertLess(sum(part["share_pct"] for part in parts if part["cause"] == "io"), 10)

    def test_without_waits_only_one_thread_can_be_predicted(self):
        step = self.compile("pace/step.c", name="step")
        path, _ = self.record("sh", "-c", f"exec {step} a 100 >/dev/null", options=["--no-waits"])
        answer = self.read("whatif", "^main$", "--by", "50", path)
        self.assertLess(answer["rows"][0]["wall_us_low"], 0.6 * answer["summary"]["wall_us"])
        path, _ = self.record("sh", "-c", f"{step} a 50 | wc -c", options=["--no-waits"])
        self.assertIn("--no-waits", self.dwell("whatif", "main", path, status=2).stderr)


if __name__ == "__main__":
    main()
