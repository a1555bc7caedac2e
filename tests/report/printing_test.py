"""How reports reach terminals, pipes and scripts, and what bad input gets."""

import csv
import fcntl
import io
import os
import pty
import struct
import subprocess
import termios

from support import live

TEMPLATE = "ns::Table<std::map<std::string, std::vector<int, std::allocator<int> > > >::" * 3 + "find"
HOSTILE = '=cmd("x"),\x1b[2Jevil'
STACKS = f"main;{TEMPLATE} 600\nmain;plain;leaf 300\nmain;{HOSTILE} 100\n"
VIEWS = ["functions", "tree", "callers", "graph", "lines", "modules", "threads", "processes", "summary"]


class PrintingTest(live.LiveTest):
    def setUp(self):
        self.stacks = self.fresh_path(".folded")
        self.stacks.write_text(STACKS)

    def on_terminal(self, columns, *arguments, **env):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        environment = {"TERM": "xterm", "LC_ALL": "C.UTF-8", **env}
        subprocess.run([self.program, *arguments], stdout=theirs, env=environment, check=True)
        os.write(theirs, b"\0")
        text = b""
        while not text.endswith(b"\0"):
            text += os.read(ours, 65536)
        os.close(ours)
        os.close(theirs)
        return text[:-1].decode()

    def test_text_fits_the_terminal_and_keeps_the_end_of_a_template(self):
        for view in VIEWS:
            for columns in [40, 80, 132]:
                text = self.on_terminal(columns, "report", "-v", view, self.stacks, NO_COLOR="1")
                self.assertLessEqual(max(map(len, text.splitlines())), columns, text)
                self.assertNotIn("\x1b", text)
        text = self.on_terminal(100, "report", self.stacks)
        self.assertRegex(text, "██████.*<…>::find")
        self.assertIn("\x1b[1m", text)
        self.assertNotIn("\x1b[2J", text)

    def test_a_pipe_gets_whole_names_and_no_colour(self):
        text = self.dwell("report", self.stacks).stdout
        self.assertIn(TEMPLATE, text)
        self.assertNotIn("\x1b", text)

    def test_csv_has_the_rows_of_json_and_no_formula(self):
        for view in VIEWS:
            rows = self.report(self.stacks, "-v", view)["rows"]
            text = self.dwell("report", "-v", view, "--format", "csv", self.stacks).stdout
            table = list(csv.DictReader(io.StringIO(text)))
            self.assertEqual([list(row) for row in table], [list(row) for row in rows])
            self.assertFalse([row for row in table if (row["name"] or "").startswith("=")])
        self.assertIn(HOSTILE, [row["name"] for row in self.report(self.stacks)["rows"]])

    def test_sort_and_limit(self):
        rows = self.report(self.stacks, "--sort", "total", "--limit", 2)["rows"]
        self.assertEqual([row["name"] for row in rows], ["main", TEMPLATE])

    def test_what_was_not_measured_is_null(self):
        document = self.report(self.stacks)
        self.assertEqual(document["schema"], 1)
        for field in ["wall_us", "lost_samples"]:
            self.assertIsNone(document["summary"][field])

    def test_a_long_pattern_with_many_repeats_is_taken(self):
        pattern = "|".join(f"(zz[+{{]{number})+\\+{{2,3}}" for number in range(99))
        self.assertEqual(self.report(self.stacks, "--ignore", pattern)["rows"], self.report(self.stacks)["rows"])

    def test_bad_options_name_their_fault(self):
        for options, message in [(["--metric", "wait"], "did not measure 'wait'"),
                                 (["--focus", "a("], "--focus"),
                                 (["--focus", r"(|)(\1\1)*"], "cannot refer back"),
                                 (["--hide", "((a[)]){199}){1,99}"], "repeats or nests too much"),
                                 (["--ignore", "(" * 9999], "repeats or nests too much"),
                                 (["--thread", "nobody"], "no thread"),
                                 (["--time", "2..1"], "does not end after"),
                                 (["--time", "0..1"], "when its samples were taken"),
                                 (["--sort", "colour"], "colour"),
                                 (["--view", "trees"], "tree"),
                                 (["--report", self.stacks], "not overwritten")]:
            self.assertIn(message, self.dwell("report", *options, self.stacks, status=2).stderr)
        self.assertEqual(self.stacks.read_text(), STACKS)

    def test_bad_files_get_an_error_or_their_readable_part(self):
        path, _ = self.record(self.compile("workloads/shares.c"), 700)
        whole = path.read_bytes()
        self.assertIn("No such file", self.dwell("report", "absent", status=2).stderr)
        self.assertIn("directory", self.dwell("report", ".", status=2).stderr)
        for contents, message in [(b"", "empty"), (bytes(range(256)), "not a profile"),
                                  (whole[:8] + b"\xff" + whole[9:], "newer dwell"),
                                  (whole[:14], "cut short")]:
            path.write_bytes(contents)
            self.assertIn(message, self.dwell("report", path, status=2).stderr)
        path.write_bytes(whole[:-20])
        document = self.report(path)
        self.assertIn("cut short", " ".join(document["warnings"]))
        self.assertIn("heavy", [row["name"] for row in document["rows"]])

    def test_the_summary_is_one_screen_and_says_how_sure_it_is(self):
        program = self.compile("workloads/shares.c")
        text = self.dwell("--width", 80, "-o", self.fresh_path(), "--", program, 300).stderr
        self.assertLessEqual(len(text.split("Warning")[0].splitlines()), 36, text)
        for part in ["Wall ", "CPU/wall", "Main call path", " Hz", "95%"]:
            self.assertIn(part, text)
        self.assertRegex(text, r"% (±|\+-)\d.* heavy")
        self.assertIn("Too few samples", self.dwell("-o", self.fresh_path(), "--", "true").stderr)

    def test_functions_that_were_never_sampled_are_named_by_their_calls(self):
        text = self.dwell("report", live.SOURCE / "tests/fixtures/version-1/calls.dwell").stdout
        self.assertIn("never sampled: fib (57,313 calls), tiny (1,000 calls), repeat (2 calls)", text)


if __name__ == "__main__":
    live.main()
