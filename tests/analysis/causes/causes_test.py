"""`dwell explain` on live programs, recorded by an ordinary user: what the recorder finds out of
types, arrays, threads and calls. corpus_test.py scores the causes and the cures.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import unittest

from support import live

RUN_MS = 1000
NATIVE = ("-O3", "-march=native")


def line_of(source, text):
    lines = (live.PROGRAMS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class ExplainTest(live.LiveTest):
    def explain(self, *command, **how):
        self.path, _ = self.record(*command, as_user=True, **how)
        return json.loads(self.dwell("explain", "--format", "json", self.path).stdout)

    def finding(self, document, name):
        """The function's greatest row. Which cause leads there depends on how busy the host is."""
        rows = [row for row in document["rows"] if re.search(rf"\b{name}\b", row["name"])]
        self.assertTrue(rows, document["rows"])
        row = max(rows, key=lambda row: row["share_pct"])
        self.assertTrue(row["evidence"])
        for sentence in row["evidence"]:
            self.assertRegex(sentence, r"\((measured|simulated|estimated)\)\.$")
        return row

    def workload(self, name, *flags, compiler="gcc", **how):
        self.need(compiler)
        # The recorder reads the source, and the checkout may be closed to an ordinary user.
        source = self.folder / "causes.c"
        if not source.exists():
            shutil.copy(live.PROGRAMS / "workloads/causes.c", source)
        program = self.compile(source, *flags, f"-I{live.PROGRAMS}/workloads", compiler=compiler)
        return self.finding(self.explain(program, name, RUN_MS, **how), name)


@unittest.skipUnless(platform.machine() == "x86_64", "only x86-64 is emulated")
class Emulated(ExplainTest):
    def corpus(self, source, name, *flags, compiler):
        self.need(compiler)
        program = self.compile(live.SOURCE / "bench/cures/memory" / source, *flags, compiler=compiler)
        return self.finding(self.explain(program), name)

    def assert_keys_used(self, row):
        data = row["data"]
        self.assertEqual((data["type"], data["size"], data["used_bytes"], data["fields"]),
                         ("struct Rec", 48, 16, ["id", "ts"]))

    def test_a_scan_names_the_fields_that_it_uses(self):
        row = self.workload("scan_records", *NATIVE, compiler="clang")
        self.assertIn("16 of the 48 bytes", row["verdict"])
        self.assert_keys_used(row)
        self.assertEqual(row["data"]["copied_bytes"], 0)
        self.assertIn("Keep id and ts", row["advice"])

    def test_memcpy_is_explained_at_its_caller_and_opens_the_summary(self):
        row = self.workload("merge_records")
        self.assert_keys_used(row)
        self.assertEqual(row["data"]["copied_bytes"], 32)
        self.assertEqual(row["cure"], "shrink-data")
        self.assertLessEqual(row["saves_pct_high"], row["gain_pct"])
        explained = self.dwell("explain", "--focus", "merge_records", self.path).stdout
        summary = self.dwell("report", "--view", "summary", "--focus", "merge_records", self.path).stdout
        self.assertIn("16 of the 48 bytes", " ".join(explained.splitlines()[:2]))
        self.assertEqual(summary.splitlines()[:2], explained.splitlines()[:2])

    def test_an_array_walked_against_its_order(self):
        row = self.workload("walk_columns", *NATIVE, compiler="clang")
        self.assertIn("matrix against its order, with a stride of 48,000 bytes", row["verdict"])
        self.assertRegex(row["advice"], "Swap the loops.* last index")

    def test_a_loop_that_is_longer_than_an_emulation(self):
        row = self.finding(self.explain(self.compile("explain/unrolled.c"), RUN_MS), "add_columns")
        self.assertIn("grid against its order, with a stride of 40,960 bytes", row["verdict"])

    def test_without_its_source_an_array_is_told_from_its_neighbour(self):
        self.need("gcc")
        source = shutil.copy(live.PROGRAMS / "explain/neighbours.c", self.folder)
        program = self.compile(source, "-Og", compiler="gcc")
        os.remove(source)
        for name, rows, array in (("weigh_columns", "all", "matrix"), ("weigh_columns", "skip", "matrix"),
                                  ("weigh_sheet", "all", "an array")):
            with self.subTest(name=name, rows=rows):
                row = self.finding(self.explain(program, name, rows), name)
                self.assertIn(f"walks {array} against its order", row["verdict"])

    def test_a_fortran_array(self):
        row = self.corpus("smooth_rows.f90", "smooth", "-cpp", "-fno-inline", compiler="gfortran")
        self.assertRegex(row["advice"], "first index of (from|to)")

    def test_a_class_in_a_vector(self):
        data = self.corpus("balances.cpp", "total_balance", compiler="g++")["data"]
        self.assertEqual((data["type"], data["size"], data["fields"]), ("Account", 128, ["cents"]))

    def test_rusts_hash_table_is_explained_at_its_caller(self):
        self.need("rustc")
        program = self.folder / "links"
        subprocess.run(["rustc", "-O", "-g", "--edition=2021", live.PROGRAMS / "explain/links.rs",
                        "-o", program], check=True)
        rows = self.explain(program)["rows"]
        # The table reaches its bytes of control through pointers to these, which are not its data.
        self.assertEqual({row["data"]["type"] for row in rows if row.get("data")} & {"__m128i", "Tag"}, set())
        names = [row["name"] for row in rows]
        self.assertIn("links::follow_links", names)
        self.assertNotIn("hashbrown", " ".join(names))

    def test_branches_under_both_sources(self):
        for source in ("auto", "ptrace"):
            row = self.workload("random_branches", options=["--source", source])
            self.assertEqual(row["line"], line_of("workloads/causes.c", "BRANCH(random_branches)"))
            self.assertRegex(" ".join(row["evidence"]), r"mispredicted [45]\d% of the time")

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "sharing needs two cores")
    def test_false_sharing(self):
        verdict = self.workload("shared_counters")["verdict"]
        self.assertRegex(verdict, r"false sharing: counters\[[01]\] and counters\[[01]\]")

    def test_small_writes(self):
        for source in ("auto", "ptrace"):
            row = self.workload("small_writes", options=["--source", source])
            self.assertIn("write calls of 1 byte", row["verdict"])

    def test_loops_of_one_function_get_their_own_causes(self):
        rows = self.explain(self.compile("explain/phases.c"), RUN_MS)["rows"]
        verdicts = {row.get("line"): row["verdict"] for row in rows if row["name"] == "main"}
        for cause, verdict in ("memory", "dependent loads"), ("branches", "mispredictions"):
            self.assertIn(verdict, verdicts.get(line_of("explain/phases.c", f"/* {cause} */"), ""), rows)

    def test_an_unoptimised_build_is_noticed_with_or_without_debug_information(self):
        self.need("clang")
        for compiler, flag in (("gcc", "-g"), ("clang", "-g"), ("gcc", "-g0")):
            program = self.compile("workloads/causes.c", "-O0", flag, compiler=compiler)
            warnings = " ".join(self.explain(program, "sorted_branches", RUN_MS)["warnings"])
            self.assertIn("unoptimised build", warnings)
            self.assertEqual("no debug information" in warnings, flag == "-g0")


class Anywhere(ExplainTest):
    def test_without_probes_it_does_not_guess(self):
        row = self.workload("random_branches", options=["--no-probe"])
        self.assertEqual(row["cause"], "unknown")
        self.assertIn("--no-probe", " ".join(row["evidence"]))
        self.assertIsNone(row.get("advice"))

    def test_waits(self):
        document = self.explain(self.compile("workloads/waits.c"), 10, options=["--locks"])
        causes = {row["cause"]: row for row in document["rows"]}
        self.assertIn("sleep", causes)
        self.assertAlmostEqual(sum(part["share_pct"] for part in document["summary"]["breakdown"]), 100, delta=0.1)
        self.assertNotIn("unoptimised", " ".join(document["warnings"]))

    def test_a_profile_from_elsewhere(self):
        path = self.fresh_path(".folded")
        path.write_text("main;work 500\n")
        text = self.dwell("explain", path).stdout
        self.assertRegex(text, r"100\.0% +500 us +unknown +work\n(.*\n)?.*not sampled by dwell")
        self.assertNotIn("Advice", text)


if __name__ == "__main__":
    live.main()
