"""Code that needs more than a sample's registers to be explained."""

import json
import platform
import re
import subprocess
import unittest

from support import live


@unittest.skipUnless(platform.machine() == "x86_64", "only x86-64 is emulated")
class Following(live.LiveTest):
    def rows(self, case, source):
        self.need("gcc")
        program = self.compile("explain/followed.c", compiler="gcc")
        self.path, _ = self.record(program, case, as_user=True, options=["--source", source])
        rows = json.loads(self.dwell("explain", "--format", "json", self.path).stdout)["rows"]
        return {row["name"]: row for row in rows}

    def test_branches_on_floating_point_values(self):
        for source in ("auto", "ptrace"):
            with self.subTest(source=source):
                row = self.rows("escape_times", source)["escape_times"]
                self.assertNotEqual(row["cause"], "unknown", row)
                self.assertNotIn("not explained", " ".join(row["evidence"]))

    def test_samples_after_an_indirect_call_are_the_callers(self):
        rows = self.rows("dispatch", "auto")
        self.assertEqual([name for name in rows if name.startswith("add_")], [])
        lines = (live.PROGRAMS / "explain/followed.c").read_text().splitlines()
        self.assertIn("/* the call */", lines[rows["dispatch"]["line"] - 1])

    def test_a_chain_through_memory(self):
        self.assertIn("chain through memory", self.rows("count_shades", "auto")["count_shades"]["verdict"])

    def test_a_scalar_loop_has_its_ceiling_and_the_command_for_its_remarks(self):
        evidence = " ".join(self.rows("sum_squares", "auto")["sum_squares"]["evidence"])
        self.assertRegex(evidence, r"GFLOP/s; (one core .* in single precision|the machine was too busy)")
        if "does not vectorise at -O2" in evidence:
            self.skipTest("this GCC makes no remarks at -O2")
        subprocess.run(re.search("run `(gcc .*?)`", evidence)[1], shell=True, cwd=self.folder, check=True)
        explained = self.dwell("explain", "--remarks", self.folder / "remarks.txt", self.path).stdout
        self.assertRegex(explained, r'is scalar\. The compiler says "not vectorized: ')


if __name__ == "__main__":
    live.main()
