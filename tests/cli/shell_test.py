"""dwell shell, in batch and on a terminal."""

import json
import os
import pty
import select
import subprocess
import termios

from support import live

STACKS = "main;solve;dot 700\nmain;solve 100\nmain;read_input 200\n"


class ShellTest(live.LiveTest):
    def setUp(self):
        self.stacks = self.fresh_path(".folded")
        self.stacks.write_text(STACKS)

    def script(self, text, *arguments, status=0):
        path = self.fresh_path(".script")
        path.write_bytes(text.encode())
        return self.dwell("shell", "-x", path, *arguments, status=status)

    def rows(self, text, *files):
        return json.loads(self.script(text, "--format", "json", *files).stdout)["rows"]

    def names(self, text):
        return [row["name"] for row in self.rows(text, self.stacks)]


class Batch(ShellTest):
    def test_it_stops_at_the_first_error_and_names_the_line(self):
        done = self.script("# a comment\n\nshow\nselect lop\nhelp\n", status=2)
        self.assertIn("line 4: 'lop' is none of routine, loop", done.stderr)
        self.assertEqual(done.stdout, "select routine all\ncollect cpu wall_clock\n")

    def test_a_script_from_windows(self):
        self.assertEqual(self.names("\ufeffselect routine in dot\r\n\r\nanalyze\r\n"), ["dot"])

    def test_selections_add_up_and_keep_their_share_of_the_whole(self):
        rows = self.rows("select routine in dot\nselect routine in read_*\nanalyze", self.stacks)
        self.assertEqual([(row["name"], row["total_pct"]) for row in rows], [("dot", 70), ("read_input", 20)])

    def test_filters_last_until_they_are_reset(self):
        self.assertEqual(self.names("focus solve\nhide dot\nfunctions"), ["solve", "main"])
        self.assertEqual(self.names("focus read\nlimit 1\nreset\nfunctions -n 1"), ["dot"])

    def test_commands_of_dwell_see_the_profile_and_the_filters(self):
        self.assertEqual(self.script("ignore solve\nexport --format folded", self.stacks).stdout,
                         "main;read_input 200\n")

    def test_redirection(self):
        self.script("set format csv\nfunctions -n 1 > out.csv\nfunctions -n 1 >> out.csv", self.stacks)
        written = (self.folder / "out.csv").read_text()
        self.assertEqual(written.count("dot,"), 2)
        self.script("functions --metric nothing > out.csv", self.stacks, status=2)
        self.assertEqual((self.folder / "out.csv").read_text(), written)

    def test_the_loaded_file_is_not_overwritten(self):
        self.script(f"functions > {self.stacks}", self.stacks, status=2)
        self.assertEqual(self.stacks.read_text(), STACKS)

    def test_help_explains_every_command(self):
        listed = [line.split()[0] for line in self.script("help").stdout.splitlines()
                  if line[:2] == "  " and line[2] != " "]
        self.assertLessEqual({"select", "collect", "run", "analyze", "save", "tree", "focus"}, set(listed))
        for name in [*listed, "annotate", "explain"]:
            self.assertIn(name, self.script(f"help {name}").stdout.splitlines()[0])

    def test_mistakes(self):
        for text, message in [("analyze", "no profile yet"), ("select loop at 9-3", "no line or range"),
                              ("collect heat", "cannot be collected"), ("run a | b", "no '|' here"),
                              ("focus 'a", "not closed"), ("run false", "ended with status 1"),
                              ("run ./nowhere", "was not measured"), ("set frequency 0", "frequency")]:
            self.assertIn(message, self.script(text, status=2).stderr)

    def test_a_list_is_no_setting(self):
        self.assertIn("only", self.script("set only time=0..1", status=2).stderr)
        self.assertIn("--only", self.script("show", "--only", "time=0..1", status=2).stderr)

    def test_a_script_that_calls_itself(self):
        (self.folder / "again").write_text("source again\n")
        self.assertIn("more than 16 deep", self.script("source again", status=2).stderr)


class Measuring(ShellTest):
    def test_run_analyze_annotate_and_explain(self):
        self.script(f"""select routine in heavy light
                        collect cpu call_graph
                        run {self.compile("workloads/shares.c")} 300 > truths
                        analyze --format json > routines
                        annotate heavy > listing
                        explain > causes""")
        document = json.loads((self.folder / "routines").read_text())
        self.assertEqual([row["name"] for row in document["rows"]], ["heavy", "light"])
        self.assertEqual([(row["name"], row["callers"][0]["name"]) for row in document["graph_cpu"]],
                         [("heavy", "main"), ("light", "main")])
        self.assertIn("heavy", live.truths((self.folder / "truths").read_text()))
        self.assertIn("BURN_CPU", (self.folder / "listing").read_text())
        self.assertIn("heavy", (self.folder / "causes").read_text())

    def test_loops_by_line(self):
        rows = self.rows(f"""select loop at shares.c:5-8
                             run {self.compile("workloads/shares.c")} 200 > /dev/null
                             analyze""")
        self.assertEqual({row["function"] for row in rows}, {"heavy"})

    def test_a_parallel_region_by_its_function(self):
        program = self.compile("threads/regions.c", "-fopenmp")
        rows = self.rows(f"select pregion in skewed\nrun {program} > /dev/null\nanalyze")
        self.assertEqual([row["name"] for row in rows], ["skewed"])

    def test_counts_of_chosen_routines_beside_their_times(self):
        self.script("select routine in fib\ncollect cpu counts\nsave counting")
        rows = self.rows(f"source counting\nrun {self.compile('workloads/calls.c')} > truths\nanalyze")
        truth = live.truths((self.folder / "truths").read_text())
        self.assertEqual([(row["name"], row["calls"]) for row in rows], [("fib", truth["fib"])])

    def test_loops_get_their_trips_from_a_second_run_and_count_reuses_the_choice(self):
        self.need("valgrind")
        program = self.compile("workloads/calls.c")
        rows = self.rows(f"select loop in grid\ncollect cpu counts\nsave grid\n"
                         f"run {program} 10 > /dev/null\nanalyze")
        self.assertEqual(sorted(row["trips"] for row in rows), [10, 370])
        path = self.fresh_path()
        self.dwell("count", "--settings", "grid", "-o", path, "--", program, 10)
        self.assertIn(370, [row["trips"] for row in self.report(path, "--view", "loops")["rows"]])

    def test_record_reuses_saved_settings(self):
        self.script("collect cpu\nset frequency 123\nset source ptrace\nsave mine")
        path, _ = self.record("sleep", "0.05", options=["--settings", "mine"])
        summary = self.report(path)["summary"]
        self.assertEqual((summary["frequency_hz"], summary["source"], summary.get("wait_us")),
                         (123, "ptrace", None))
        path, _ = self.record("true", options=["--settings", "mine", "-F", 77])
        self.assertEqual(self.report(path)["summary"]["frequency_hz"], 77)

    def test_a_settings_file_runs_nothing(self):
        (self.folder / "sly").write_text("collect cpu\nrun touch trace\n")
        _, done = self.record("true", options=["--settings", "sly"], status=125)
        self.assertIn("sly, line 2", done.stderr)
        self.assertFalse((self.folder / "trace").exists())


class Terminal(ShellTest):
    def converse(self, *exchanges):
        """Types each text once the line editor is reading, and waits for its answer."""
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(ours, (24, 200))
        shell = subprocess.Popen([self.program, "shell", self.stacks], stdin=theirs, stdout=theirs,
                                 stderr=theirs, env={"HOME": str(self.folder), "TERM": "xterm"})
        self.addCleanup(os.close, theirs)
        self.addCleanup(os.close, ours)
        self.addCleanup(shell.kill)
        for typed, answer in [("", ""), *exchanges]:
            os.write(ours, typed.encode())
            shown = b""
            while (answer.encode() not in shown or not shown.endswith(b"(dwell) ")
                   or termios.tcgetattr(theirs)[3] & termios.ICANON):
                if select.select([ours], [], [], 0.01)[0]:
                    shown += os.read(ours, 4096)
                self.assertIsNone(shell.poll(), shown)
        os.write(ours, b"\x04")
        self.assertEqual(shell.wait(60), 0)

    def test_completion_and_history_and_going_on_after_an_error(self):
        self.converse(("nonsense\n", "there is no command"), ("sel\tro\tin rea\t\n", "\n"),
                      ("show\n", "select routine in read_input"))
        self.converse(("\x1b[A\x1b[A\n", "\n"), ("ana\t\n", "20.0%"))


if __name__ == "__main__":
    live.main()
