"""diff, compare and sweep on real programs. statistics_test.c tests their statistics."""

import json

from support import live

PHASES = live.PROGRAMS / "compare" / "phases.c"
BUILD = f"-I{live.PROGRAMS} -pthread {PHASES}"


class ComparingTest(live.LiveTest):
    def document(self, *arguments, **how):
        path = self.fresh_path(".json")
        self.dwell(arguments[0], "--format", "json", "--report", path, *arguments[1:], **how)
        return json.loads(path.read_text())

    def sweep(self, *arguments):
        return self.document("sweep", "-o", self._testMethodName, *arguments)

    def test_diff_finds_a_change_across_a_rebuild(self):
        base, _ = self.record(self.compile("workloads/shares.c"), 400)
        rebuilt = self.compile("workloads/shares.c", "-O1", name="renamed")
        new, _ = self.record(rebuilt, 400, 1000)
        document = self.document("diff", base, new)
        first = document["rows"][0]
        self.assertEqual((first["name"], first["significant"]), ("light", True))
        self.assertAlmostEqual(first["change_pct"], 100 * (first["new_us"] / first["base_us"] - 1), 2)
        self.assertIn("only the sampling error", " ".join(document["warnings"]))
        for subject in ["line", "loop"]:
            first = self.document("diff", "--by", subject, base, new)["rows"][0]
            self.assertEqual((first["name"], first["place"][:9]), ("light", "shares.c:"))
            self.assertGreater(first["base_us"], 0)
        self.assertIn("| `light` |", self.dwell("diff", "--format", "markdown", base, new).stdout)
        self.assertIn("Undecided", self.dwell("diff", "--fail-above", 0, base, base).stdout)

    def test_compare_takes_turns_and_fails_on_a_regression(self):
        program = self.compile("workloads/shares.c")
        commands = [f"echo {name}; {program} 100 {extra} >/dev/null" for name, extra in ["a0", ("b", 1500)]]
        done = self.dwell("compare", "-r", 6, "--prepare", "echo p", "--metric", "cpu", "-o", "kept",
                          "--fail-above", 20, *commands, status=1, as_user=True)
        order = done.stdout.replace("\n", "")
        self.assertRegex(order, "^papb(papb|pbpa){6}$")
        self.assertIn("Regression", done.stderr)
        self.assertIn("largest real change is in light", done.stderr)
        self.dwell("diff", "--metric", "cpu", "--fail-above", 20, "kept/2.dwell", "kept/1.dwell")

    def test_three_commands_are_each_set_against_the_first(self):
        document = self.document("compare", "-r", 2, "true", "true 1", "true 2")
        self.assertEqual([one["new_name"] for one in document["summary"]["comparisons"]], ["true 1", "true 2"])
        self.assertEqual({row["command"] for row in document["rows"]}, {"true 1", "true 2"})

    def test_failures_and_bad_usage_end_with_2(self):
        for arguments, message in [
                (["compare", "true", "exit 7"], "exit status 7"),
                (["compare", "--prepare", "false", "true", "true"], "--prepare"),
                (["compare", "true"], "two commands"),
                (["compare", "-r", 99999, "--metric", "cpus", "true", "true"], "did not measure"),
                (["compare", "--report", "absent/file", "echo ran", "true"], "absent/file"),
                (["diff", "--fail-above", "much", "a", "b"], "percentage"),
                (["diff", "a"], "two profiles"),
                (["sweep", "--build", "echo broken {flags}; false", "--", "true"], "broken -O0\n"),
                (["sweep", "--flags", "-O1", "--build", "make", "--", "true"], "{flags}"),
                (["sweep", "--threads", "1,x", "--", "true"], "'x'"),
                (["sweep", "--threads", "1,2", "--", "false"], "exit status 1")]:
            done = self.dwell(*arguments, status=2)
            self.assertIn(message, done.stderr)
            self.assertEqual(done.stdout, "")

    def test_sweep_runs_each_build_and_a_later_one_adds_runs(self):
        self.need("gcc")
        arguments = ["-r", 2, "--flags", "-O1,-O3 -DANSWER=7", "--build", f"gcc {{flags}} {BUILD} -o app", "--", "./app"]
        document = self.sweep(*arguments)
        folders = [self.folder / row["folder"] for row in document["rows"]]
        self.assertEqual([(folder / "stdout.txt").read_text() for folder in folders], ["42\n", "7\n"])
        self.assertIn("outputs differ: that of -O3", " ".join(document["warnings"]))
        for row in document["rows"]:
            self.assertEqual(row["threads"], 2)
            self.assertIn("serial", [function["name"] for function in row["hottest"]])
            self.assertGreater(row["wall_us"], 30000)
        remarks = {loop["variant"]: " ".join(loop["remarks"]) for loop in document["loops"] if loop["function"] == "scale"}
        self.assertIn("loop vectorized", remarks["-O3 -DANSWER=7"])
        self.assertNotIn("loop vectorized", remarks["-O1"])

        arguments[1], arguments[3] = 1, "-O1"
        self.assertEqual(self.sweep(*arguments)["rows"][0]["runs"], 3)
        arguments[5] += " -DANSWER=1"
        document = self.sweep(*arguments)
        self.assertEqual(document["rows"][0]["runs"], 1)
        self.assertIn("other code", " ".join(document["warnings"]))

    def test_sweep_warns_of_a_build_that_builds_nothing(self):
        document = self.sweep("-r", 1, "--flags", "a,b", "--build", ": {flags}", "--", "true")
        self.assertIn("wrote nothing", " ".join(document["warnings"]))
        self.assertIsNone(document["summary"]["winner"])

    def test_sweep_names_a_clear_winner(self):
        document = self.sweep("-r", 4, "--threads", "1,20", "--", "sh", "-c", "[ $OMP_NUM_THREADS = 20 ] || sleep 1")
        self.assertEqual(document["summary"]["winner"], "20 threads")

    def test_sweep_of_threads_names_the_serial_function(self):
        document = self.sweep("-r", 2, "--threads", "1,8", "--", self.compile("compare/phases.c"), "{threads}")
        one, eight = document["rows"]
        self.assertEqual((one["threads"], eight["threads"]), (2, 9))
        self.assertAlmostEqual(eight["speedup"], one["wall_us"] / eight["wall_us"], 3)
        self.assertAlmostEqual(eight["efficiency_pct"], 100 * eight["speedup"] / 8, 3)
        self.assertIn("serial", [row["name"] for row in document["scaling"]])
        self.assertFalse(document["summary"]["outputs_differ"])


if __name__ == "__main__":
    live.main()
