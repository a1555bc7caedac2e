"""Annotation and loops, from ordinary recordings."""

import json
import os
import platform
import re
import shutil
import subprocess
import zlib
import unittest

from support.live import PROGRAMS, LiveTest, main

SOURCE = (PROGRAMS / "count" / "loops.c").read_text()
SECRET = "the contents of a private file"


def line_of(name):
    return next(i for i, line in enumerate(SOURCE.splitlines(), 1) if line.endswith(f"/* {name} */"))


class AnnotateTest(LiveTest):
    def build(self, *flags, options=(), text=SOURCE):
        """Records the program in a folder of its own, and returns the folder and the recording."""
        home = self.fresh_path("")
        home.mkdir()
        (home / "loops.c").write_text(text)
        self.rebuild(home, *flags)
        return home, self.record(home / "loops", 200000, options=options)[0]

    def rebuild(self, home, *flags):
        subprocess.run(["cc", "-O2", "-g", f"-I{PROGRAMS}", *flags, home / "loops.c", "-o", home / "loops"],
                       check=True)

    def annotate(self, *arguments):
        return json.loads(self.dwell("annotate", "--format", "json", *arguments).stdout)

    def text_at(self, annotation, line):
        return next(row["text"] for row in annotation["rows"] if row["line"] == line)

    def test_lines_and_instructions_add_up_to_the_function(self):
        _, path = self.build()
        helper = next(row for row in self.report(path)["rows"] if row["name"] == "helper")
        annotation = self.annotate("helper", path)
        for table in "rows", "instructions":
            self.assertAlmostEqual(sum(row["self_us"] for row in annotation[table]), helper["self_us"], delta=1)
        in_loop = [row for row in annotation["rows"] if row["line"] - line_of("helper") in (0, 1)]
        self.assertGreater(sum(row["self_us"] for row in in_loop), 0.5 * helper["self_us"])

        text = self.dwell("annotate", "--source", "--asm", "--width", "200", "main", path,
                          env={"LC_ALL": "C.UTF-8"}).stdout
        self.assertRegex(text, r"helper\(\);.*│.*<helper>")
        self.assertRegex(text, "(?s)┌►.*└─")
        self.assertIn("lands after the instruction that stalled", text)

    def test_hot_code_outlasts_its_program_and_source(self):
        home, path = self.build()
        before = self.annotate("helper", path)
        shutil.rmtree(home)
        self.assertEqual(self.annotate("helper", path), before)
        self.assertIn("/* helper */", self.text_at(before, line_of("helper")))

    def test_a_page_holds_no_source_that_the_recording_left_out(self):
        def shows_source(*arguments):
            page = self.dwell("view", "-o", "-", *arguments).stdout
            digits = [code - 37 - (code > 60) for code in re.search(r'data-size="\d+">([^<]*)', page)[1].encode()]
            words = (sum(digit * 85**place for place, digit in enumerate(digits[at:at + 5]))
                     for at in range(0, len(digits), 5))
            return b"/* helper */" in zlib.decompressobj().decompress(b"".join(word.to_bytes(4, "little") for word in words))

        home, path = self.build(options=["--no-source"])
        self.assertFalse(shows_source(path))
        self.assertTrue(shows_source("--source-map", home, path))
        _, path = self.build()
        self.assertEqual([shows_source(path), shows_source("--no-source", path)], [True, False])

    def test_source_on_disk_is_mapped_and_flagged_when_changed(self):
        home, path = self.build(options=["--no-source"])
        moved = home.rename(self.fresh_path(""))
        lost = self.annotate("helper", path)
        self.assertIsNone(self.text_at(lost, line_of("helper")))
        self.assertIn("--source-map", " ".join(lost["warnings"]))

        found = self.annotate("--source-map", f"{home}={moved}", "helper", path)
        self.assertIn("/* helper */", self.text_at(found, line_of("helper")))
        self.assertNotIn("changed", " ".join(found["warnings"]))
        (moved / "loops.c").write_text("\n" + SOURCE)
        changed = self.annotate("--source-map", f"{home}={moved}", "helper", path)
        self.assertIn("has changed since the recording", " ".join(changed["warnings"]))

    def test_code_that_was_not_kept_comes_from_the_same_build_only(self):
        home = self.build()[0]
        path = self.fresh_path()
        self.dwell("count", "-o", path, "--", home / "loops", 0)
        saved = self.fresh_path("")
        saved.mkdir()
        shutil.copy(home / "loops", saved)
        before = self.annotate("frame_dummy", path)["instructions"]
        self.assertNotEqual(before, [])
        self.rebuild(home, "-O0")
        lost = self.annotate("frame_dummy", path)
        self.assertEqual(lost["instructions"], [])
        self.assertIn("gone or has changed", " ".join(lost["warnings"]))
        self.assertEqual(self.annotate("--symbols", saved, "frame_dummy", path)["instructions"], before)

    def private_source(self):
        """A file outside the current folder, and a program whose debug information names it."""
        outside = self.folder.with_name(self.folder.name + "-outside")
        outside.mkdir(mode=0o700)
        self.addCleanup(shutil.rmtree, outside)
        (outside / "private").write_text(f"{SECRET}\n" * 100)
        return outside, f'#line 1 "{outside}/private"\n{SOURCE}'

    def test_no_source_is_read_outside_the_folders_named(self):
        outside, text = self.private_source()
        link = self.folder / "link"
        link.symlink_to(outside)
        for named in text, text.replace(str(outside), str(link)):
            _, path = self.build(options=["--no-source"], text=named)
            done = self.dwell("annotate", "helper", path)
            self.assertNotIn(SECRET, done.stdout)
            self.assertIn("outside the current folder", " ".join(done.stdout.split()))
            self.assertIn(SECRET, self.dwell("annotate", "--source-map", outside, "helper", path).stdout)

    @unittest.skipUnless(os.geteuid() == 0, "it needs two users")
    def test_root_keeps_no_private_file_for_another_users_program(self):
        home, _ = self.build(text=self.private_source()[1])
        shutil.chown(home / "loops", "nobody")
        path, _ = self.record(home / "loops", 200000)
        listing = self.dwell("annotate", "helper", path).stdout
        self.assertIn("helper", listing)
        self.assertNotIn(SECRET, listing)

    def test_inlined_code_is_shown_in_place(self):
        text = SOURCE.replace("REAL void helper", "static inline void helper")
        rows = self.annotate("main", self.build(text=text)[1])["rows"]
        inlined = [i for i, row in enumerate(rows) if row["inlined"] == "helper"]
        self.assertEqual(rows[inlined[0] - 1]["text"].strip(), "helper();")
        self.assertAlmostEqual(rows[inlined[0] - 1]["self_us"], sum(rows[i]["self_us"] for i in inlined), delta=1)

    def test_loops_have_their_line_depth_and_callees(self):
        _, path = self.build()
        loops = {row["line"]: row for row in self.report(path, "--view", "loops")["rows"]
                 if row["module"] == "loops"}
        outer, helper = loops[line_of("outer")], loops[line_of("helper")]
        self.assertEqual((outer["function"], outer["depth"], helper["vector"]), ("main", 1, False))
        self.assertGreaterEqual(outer["total_us"] + 1, outer["self_us"] + helper["total_us"])
        self.assertGreaterEqual(outer["total_wall_us"], outer["total_us"])
        self.assertIsNone(outer["trips"])
        threads = self.report(path, "--view", "loops", "--per-thread")["rows"]
        self.assertEqual(len({row["tid"] for row in threads}), 1)

    @unittest.skipUnless(platform.machine() == "x86_64", "the widths are x86-64's")
    def test_vector_widths(self):
        with open("/proc/cpuinfo") as cpuinfo:
            has_avx2 = " avx2 " in cpuinfo.read()
        for bits, *flags in [(None, "-fno-tree-vectorize"), (128, "-O3")] + [(256, "-O3", "-mavx2")] * has_avx2:
            rows = self.report(self.build(*flags, options=["-F", "5000"])[1], "--view", "loops")["rows"]
            self.assertEqual([row["vector_bits"] for row in rows if row["function"] == "vectors"], [bits])

    def test_an_unknown_function_is_an_error(self):
        path, _ = self.record("true")
        self.assertIn("no function", self.dwell("annotate", "absent", path, status=2).stderr)


if __name__ == "__main__":
    main()
