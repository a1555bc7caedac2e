"""Callgrind's format, in and out, against Valgrind's own tools."""

import re
import subprocess

from counting import CountingTest
from support.live import main, truths

SAMPLE = """# callgrind format
events: Ir Dr
positions: instr line

ob=(1) /opt/my app
fl=(1) größe.c
fn=(1) main
0x10 3 20 1
cfn=(2) operator new(unsigned long)
calls=3 0x40 9
+4 * 300
fi=(2) inline.h
+2 +40 5
fe=(1)
jcnd=1/2 -6 3
* -40

fn=(2)
0x40 9 200 7
cfn=(3) operator new(unsigned long)'2
calls=2 0x40 9
+1 +1 100

fn=(3)
-1 -1 100
totals: 325 8
"""


class CallgrindTest(CountingTest):
    def run_tool(self, *command):
        return subprocess.run([str(word) for word in command], check=True, capture_output=True,
                              **self.options_for())

    def annotated(self, path, *options):
        """Maps each function to its first cost, as callgrind_annotate adds it up."""
        done = self.run_tool("callgrind_annotate", "--threshold=100", "--auto=no", *options, path)
        self.assertEqual(done.stderr, "")
        costs = {}
        for cost, name in re.findall(r"^ *([\d,]+) .*?:([\w.]+)(?:'\d+)?(?: \[.*)?$", done.stdout, re.M):
            costs[name] = costs.get(name, 0) + int(cost.replace(",", ""))
        return costs

    def rows(self, path, *options):
        return {row["name"]: row for row in self.report(path, *options)["rows"]}

    def saved(self, text):
        path = self.fresh_path(".out")
        path.write_bytes(text.encode())
        return path

    def test_a_file_of_known_costs_in_each_way_it_may_be_saved(self):
        for text in SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n\r\n"), SAMPLE.replace(" 200 ", " 200.0 "):
            rows = self.rows(self.saved(text))
            self.assertEqual({name: (row["self"], row["total"], row["calls"], row["module"])
                              for name, row in rows.items() if row["self"]},
                             {"main": (25, 325, None, "my app"),
                              "operator new(unsigned long)": (300, 300, 5, "my app")})
        self.assertEqual(self.pairs(self.saved(SAMPLE)), {
            "main>operator new(unsigned long)": 3,
            "operator new(unsigned long)>operator new(unsigned long)": 2})
        lines = self.report(self.saved(SAMPLE), "--view", "lines", "--metric", "Dr")["rows"]
        self.assertEqual([(row["file"], row["line"], row["self"]) for row in lines[:2]],
                         [("größe.c", 9, 7), ("größe.c", 3, 1)])

    def test_broken_files_give_their_line_and_cause(self):
        for old, new, words in (("3 20 1", "3 20 1 4", "line 8: it has more costs"),
                                ("3 20 1", "3 -20", "line 8: the cost '-20'"),
                                ("fn=(2)\n", "fn=(9)\n", "line 18: the name (9) was never defined"),
                                ("+4 * 300\n", "", "line 11: a line of costs must follow"),
                                ("instr line", "column", "line 3: the position 'column' is not supported"),
                                ("events: Ir Dr", "events:" + " e" * 65, "limit of 64"),
                                (SAMPLE[SAMPLE.index("ob="):], "", "holds no samples")):
            self.assertIn(words, self.dwell("report", self.saved(SAMPLE.replace(old, new)), status=2).stderr)
        self.assertIn("do not add up", " ".join(self.report(self.saved(SAMPLE.replace("325", "400")))["warnings"]))

    def test_callgrinds_and_cachegrinds_files_read_as_their_tools_read_them(self):
        self.need("valgrind", "callgrind_annotate")
        program = self.compile("workloads/calls.c")
        for tool, *options in (["callgrind"], ["cachegrind"],
                               ["callgrind", "--dump-instr=yes", "--collect-jumps=yes", "--cache-sim=yes"]):
            path = self.fresh_path(".out")
            done = self.run_tool("valgrind", f"--tool={tool}", f"--{tool}-out-file={path}", *options, program, 10)
            rows = self.rows(path)
            total = re.search(r"I +refs: +([\d,]+)", done.stderr)[1]
            self.assertEqual(sum(row["self"] for row in self.report(path)["rows"]), int(total.replace(",", "")))
            if tool == "callgrind":
                self.assert_holds(self.annotated(path), {name: rows[name]["self"] for name in ("tiny", "fib", "grid")})
                self.assertEqual(self.annotated(path, "--inclusive=yes")["repeat"], rows["repeat"]["total"])
                self.assertEqual(rows["fib"]["calls"], truths(done.stdout)["fib"])

    def test_an_export_reads_the_same_in_callgrind_annotate_and_in_dwell(self):
        self.need("callgrind_annotate")
        recording, _ = self.record(self.compile("count/loops.c"), 200000)
        path = self.fresh_path(".out")
        self.dwell("export", "--format", "callgrind", "-o", path, recording)
        ours, again = self.rows(recording), self.rows(path)
        own, inclusive = self.annotated(path), self.annotated(path, "--inclusive=yes")
        for name in "helper", "main":
            for theirs, key in (own, "self_us"), (inclusive, "total_us"):
                self.assertAlmostEqual(theirs.get(name, 0), ours[name][key], delta=50)
                self.assertAlmostEqual(again[name][key], ours[name][key], delta=50)
            self.assertIsNone(again[name]["calls"])
        self.assertRegex(self.run_tool("callgrind_annotate", "--auto=yes", path).stdout,
                         r"\d.* cell = cell \* 3 \+ i;")

    def test_an_export_carries_counted_calls(self):
        self.need("callgrind_annotate")
        recording, _ = self.count(self.compile("workloads/calls.c"), 10)
        path = self.fresh_path(".out")
        self.dwell("export", "--format", "callgrind", "--metric", "calls", "-o", path, recording)
        self.assertRegex(self.run_tool("callgrind_annotate", "--tree=caller", path).stdout, r"repeat \(10,000x\)")


if __name__ == "__main__":
    main()
