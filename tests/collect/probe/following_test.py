"""Code that needs more than a sample's registers to be explained."""

import json
import platform
import unittest

from support import live


@unittest.skipUnless(platform.machine() == "x86_64", "only x86-64 is emulated")
class Following(live.LiveTest):
    def rows(self, case, source):
        self.need("gcc")
        program = self.compile("explain/followed.c", compiler="gcc")
        path, _ = self.record(program, case, as_user=True, options=["--source", source])
        rows = json.loads(self.dwell("explain", "--format", "json", path).stdout)["rows"]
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


if __name__ == "__main__":
    live.main()
