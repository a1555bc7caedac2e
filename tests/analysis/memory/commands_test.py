"""The heap's metrics and verdict through each command, on a program that knows its own bytes."""

import contextlib
import json
import sqlite3
import subprocess

from export.pyroscope import Pyroscope
from support import live
from support.live import LiveTest, truths, weight

LEAK, REQUESTS, TABLE, CACHE = 50_000, 400, 60_000_000, 8_000_000
EXACT = ["--heap-interval", 1]


class Commands(LiveTest):
    saved = None

    def service(self, leak, scratch, options):
        return self.record(self.compile("memory/service.c"), leak, scratch, options=options, as_user=True)

    def exact(self):
        """One recording of every call, which the tests share."""
        Commands.saved = Commands.saved or self.service(LEAK, 20, EXACT)
        return Commands.saved[0]

    def test_folded_weights_are_exact_bytes_and_counts(self):
        allocated = self.folded(self.exact(), "--metric", "allocated")
        for function, amount in truths(Commands.saved[1].stdout).items():
            self.assertEqual(weight(allocated, "main", function), amount, function)
        self.assertEqual(weight(self.folded(self.exact(), "--metric", "allocations"), "format_reply"), 20 * REQUESTS)
        peak, held = (self.folded(self.exact(), "--metric", metric) for metric in ("peak", "live"))
        self.assertEqual([weight(peak, name) for name in ("load_table", "remember", "fill_cache")],
                         [TABLE, LEAK * REQUESTS, CACHE])
        self.assertEqual([weight(held, name) for name in ("load_table", "remember", "format_reply")],
                         [0, LEAK * REQUESTS, 0])

    def test_annotate_puts_the_bytes_on_the_line(self):
        listing = self.dwell("annotate", "--metric", "live", "--source", "remember", self.exact()).stdout
        self.assertRegex(listing, r"20\.0 MB +\d+ +seen = malloc\(bytes\)")

    def test_pprof_has_the_usual_types_and_reads_back(self):
        self.need("go")
        path = self.fresh_path(".pb.gz")
        self.dwell("export", "--format", "pprof", "--no-source", "--metric", "live", "-o", path, self.exact())
        raw = subprocess.run(["go", "tool", "pprof", "-raw", path], capture_output=True, text=True, check=True).stdout
        self.assertIn("\nalloc_objects/count alloc_space/bytes inuse_objects/count inuse_space/bytes[dflt]", raw)
        for metric in "allocated", "allocations", "peak", "live", "resident":
            self.assertEqual(self.folded(path, "--metric", metric), self.folded(self.exact(), "--metric", metric))

    def test_sql_has_every_metric(self):
        path = self.fresh_path(".sqlite")
        self.dwell("export", "--format", "sqlite", "-o", path, self.exact())
        with contextlib.closing(sqlite3.connect(path)) as tables:
            totals = dict(tables.execute("SELECT metric, total FROM function_totals WHERE name = 'fill_cache'"))
        self.assertEqual((totals["allocations"], totals["peak"], totals["live-blocks"]), (REQUESTS, CACHE, 40))

    def test_push_sends_a_heap_profile_of_its_own(self):
        self.need("go")
        server = Pyroscope()
        self.addCleanup(server.stop)
        self.dwell("push", "--url", server.url, "--name", "app", self.exact(), env={"no_proxy": "*"})
        self.assertEqual(server.total("inuse_space", "remember"), LEAK * REQUESTS)

    def test_a_window_keeps_the_blocks_from_before_it(self):
        path, _ = self.service(LEAK, 0, [*EXACT, "--keep-last", 0.2])
        self.assertEqual(weight(self.folded(path, "--metric", "live"), "remember"), LEAK * REQUESTS)
        self.assertEqual(weight(self.folded(path, "--metric", "allocated"), "load_table"), 0)

    def test_compare_records_the_heap_and_fails_on_a_leak(self):
        program = self.compile("memory/service.c")
        done = self.dwell("compare", "-q", "-r", 2, "--metric", "live", "--fail-above", 10, "--format", "json",
                          f"{program} 0", f"{program} {LEAK}", status=1)
        report = json.loads(done.stderr[done.stderr.index("{"):])
        self.assertEqual(report["rows"][0]["name"], "remember")
        self.assertAlmostEqual(report["rows"][0]["change"], LEAK * REQUESTS, delta=LEAK * REQUESTS / 20)

    def test_the_verdict_and_the_cure_name_their_lines(self):
        path, _ = self.service(0, 20_000, ["--heap"])
        verdict = self.report(path, "--view", "summary")["summary"]["verdict"]
        self.assertRegex(verdict, r"peaked at .* from load_table \(service\.c:\d+\)")
        self.assertRegex(verdict, r"worth reusing in format_reply \(service\.c:\d+\): .* blocks of 96 B")
        rows = json.loads(self.dwell("explain", "--format", "json", path).stdout)["rows"]
        advice = [row["advice"] for row in rows if row["cure"] == "reuse-allocation"]
        self.assertIn("Each block has 96 B", advice[0])

    def test_without_heap_the_error_names_the_option(self):
        path, _ = self.record("true")
        for words in ["--metric", "peak"], ["--metric", "resident"], ["--view", "heap"], ["--view", "growth"]:
            self.assertIn("--heap", self.dwell("report", *words, path, status=2).stderr)


if __name__ == "__main__":
    live.main()
