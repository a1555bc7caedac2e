"""What the reading commands make of a script's frames."""

import gzip
import json
import shutil

from collect.python.scenes import DEBIAN
from support.live import PROGRAMS, LiveTest, main, weight

SOURCE = (PROGRAMS / "python/chores.py").read_text()
BARE = "--no-source", "--no-waits"  # without waits, a busy machine does not shrink the shares


def line_of(text):
    return SOURCE[:SOURCE.index(text)].count("\n") + 1


class Scripts(LiveTest):
    def recording(self, *options):
        """The script is gone afterwards, so any source that is shown is the recording's."""
        path = self.folder / f"chores{''.join(options)}.dwell"
        if not path.exists():
            script = self.folder / "chores.py"
            shutil.copy(PROGRAMS / "python/chores.py", script)
            self.dwell("record", "-o", path, *options, "--", DEBIAN, "chores.py", as_user=True)
            script.unlink()
        return path

    def answer(self, *arguments):
        return json.loads(self.dwell(*arguments, "--format", "json").stdout)

    def test_each_cause_has_its_line_and_none_is_the_machines(self):
        answer = self.answer("explain", self.recording(*BARE))
        rows = {(row["cause"], row["name"]): row for row in answer["rows"]}
        for key, text in ((("interpreting", "add_up"), "total +="), (("native", "pack"), "zlib.compress"),
                          (("gc", "tidy"), "gc.collect"), (("imports", "<module>"), "import argparse")):
            self.assertEqual((rows[key]["line"], rows[key]["cure"]), (line_of(text), None))
        self.assertIn("in libz", rows["native", "pack"]["verdict"])
        self.assertFalse({part["cause"] for part in answer["summary"]["breakdown"]}
                         & {"compute", "memory", "branches", "sharing", "library"})

    def test_the_evaluator_folds_away_unless_asked_for_and_no_time_is_lost(self):
        merged = self.fresh_path()
        self.dwell("merge", "-o", merged, self.recording())
        for path in self.recording(), merged:
            folded, whole = self.folded(path), self.folded(path, "--interpreter")
            self.assertFalse(weight(folded, "_PyEval_EvalFrameDefault"))
            self.assertTrue(weight(whole, "_PyEval_EvalFrameDefault", "add_up_[py]"))
            self.assertAlmostEqual(weight(folded, "pack_[py]"), weight(whole, "pack_[py]"), delta=100)
            self.assertIn("<module>_[py];pack_[py];deflate", "\n".join(map(";".join, folded)))

    def test_annotate_shows_the_source_that_was_kept(self):
        rows = self.answer("annotate", "add_up", self.recording())["rows"]
        self.assertIn("total += number", max(rows, key=lambda row: row["self_us"] or 0)["text"])
        self.assertNotIn("total +=", self.dwell("annotate", "add_up", self.recording(*BARE)).stdout)

    def test_exports_and_comparisons_name_its_functions(self):
        for name in "callgrind", "dot", "firefox", "flamegraph", "perfetto", "pprof", "speedscope", "sqlite":
            path = self.fresh_path(".out")
            self.dwell("export", "--format", name, "-o", path, self.recording())
            data = path.read_bytes()
            self.assertIn(b"add_up", gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data, name)
        rows = self.answer("diff", self.recording(), self.recording(*BARE))["rows"]
        self.assertEqual([row["name"] for row in rows].count("add_up"), 1)
        half, = self.answer("whatif", "^add_up$", "--by", 50, self.recording())["rows"]
        self.assertGreater(half["saves_pct"], 0)

    def test_folded_stacks_keep_their_language_and_their_causes(self):
        text = "main_[py];loop_[py] 700\nmain_[py];loop_[py];[garbage collection] 200\nmain_[py];dgemm 100\n"
        path = self.fresh_path(".folded")
        path.write_text(text)
        self.assertEqual(self.dwell("export", "--format", "folded", path).stdout, text)
        self.assertIn("70% interpreting, 20% in garbage collection, 10% in native libraries",
                      self.dwell("explain", path).stdout)


main()
