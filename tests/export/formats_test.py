"""Each export is read by another tool, whose totals must be those of dwell's own report."""

import json
import os
import re
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing

from support.live import SOURCE, LiveTest, main

HERE = SOURCE / "tests" / "export"
READERS = HERE / "node_modules"
TRACE_STEP_US = 0.125
ODD_TASK = 'shade "</script>\\ \u00e9\ufffd'
ODD_THREAD = 'mixer "\ufffd'


class Exports(LiveTest):
    recording = None

    def setUp(self):
        if not self.recording:
            type(self).recording, _ = self.record(self.compile("export/scene.c"))

    def export(self, format, *options, sources=()):
        path = self.fresh_path(f".{format}")
        self.dwell("export", "--format", format, "-o", path, *options, *(sources or [self.recording]))
        return path

    def totals(self, *options):
        return {row["name"]: row["total_us"] for row in self.report(self.recording, *options)["rows"]}

    def assert_totals(self, microseconds, *options, names=("main", "draw", "shade", "mix"), rounded_slices=0):
        expected = self.totals(*options)
        for name in names:
            self.assertGreater(expected[name], 0)
            self.assertAlmostEqual(microseconds[name], expected[name], msg=name,
                                   delta=2 + rounded_slices * TRACE_STEP_US)

    def run_reader(self, *command, **env):
        done = subprocess.run(command, capture_output=True, text=True, errors="replace",
                              timeout=180, env={**os.environ, **env})
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def need_readers(self):
        self.need("node")
        if not READERS.exists():
            self.skipTest("the readers are not installed: run `npm ci` in tests/export")

    def test_go_reads_pprof_with_labels_lines_and_inlined_frames(self):
        self.need("go")
        path = self.export("pprof")

        def pprof(*options):
            return self.run_reader("go", "tool", "pprof", "-symbolize=none", "-unit=us",
                                   "-nodefraction=0", *options, path, PPROF_TMPDIR=str(self.folder))

        def top(*options):
            rows = re.findall(r"% +\S+% +([\d.]+)us +\S+% +(.*)", pprof("-top", *options))
            return {name.removesuffix(" (inline)"): float(total) for total, name in rows}

        self.assert_totals(top())
        self.assert_totals(top("-sample_index=wait"), "--metric", "wait", names=["rest"])
        self.assertGreater(top("-sample_index=wait", "-tagfocus=wait=sleep")["rest"], 0)
        self.assertEqual(top("-tagfocus=thread=mixer").keys() & {"mix", "draw"}, {"mix"})
        self.assertRegex(pprof("-top", "-lines"), r"shade \S*scene\.c:11 \(inline\)")

    def speedscope_totals(self, path):
        """Checks the file against the schema that speedscope ships."""
        self.need("/usr/bin/jsonschema")
        self.run_reader("/usr/bin/jsonschema", "-i", path,
                        READERS / "speedscope/dist/release/file-format-schema.json")
        file, totals = json.loads(path.read_text()), Counter()
        for profile in file["profiles"]:
            self.assertEqual(sum(profile["weights"]), profile["endValue"])
            for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
                totals.update({file["shared"]["frames"][at]["name"]: weight / 1000 for at in stack})
        return totals

    def test_speedscope_fits_its_schema(self):
        self.need_readers()
        self.assert_totals(self.speedscope_totals(self.export("speedscope")))
        options = ["--metric", "wall", "--hide", "shade", "--focus", "^main$"]
        totals = self.speedscope_totals(self.export("speedscope", *options))
        self.assert_totals(totals, *options, names=["draw", "rest"])
        self.assertFalse({"shade", "mix"} & set(totals))

    def load_in_firefox_profiler(self, path):
        """Its `load` command gives the daemon half a second to start, which a busy machine misses."""
        program, sessions = ("node", READERS / ".bin/profiler-cli"), self.folder / "sessions"
        env = {"PROFILER_CLI_SESSION_DIR": str(sessions)}
        daemon = subprocess.Popen([*program, "--daemon", path, "--session", "test"],
                                  env={**os.environ, **env}, stdout=subprocess.DEVNULL)
        self.addCleanup(daemon.wait)
        self.addCleanup(daemon.kill)
        log, said, deadline = sessions / "test.log", "", time.monotonic() + 60
        while "Profile loaded successfully" not in said:
            self.assertTrue(daemon.poll() is None and time.monotonic() < deadline, said)
            time.sleep(0.05)
            said = log.read_text(errors="replace") if log.exists() else ""
        return lambda *words: self.run_reader(*program, *words, "--session", "test", **env)

    def test_the_firefox_profiler_reads_stacks_and_markers(self):
        self.need_readers()
        profiler = self.load_in_firefox_profiler(self.export("firefox"))

        def ask(what, thread):
            return json.loads(profiler("thread", what, "--thread", thread, "--json", "--limit", "0"))

        first, second = ask("functions", "t-0"), ask("functions", "t-1")
        self.assertEqual(second["friendlyThreadName"], ODD_THREAD)
        self.assert_totals({row["name"]: 1000 * row["totalSamples"]
                            for row in first["functions"] + second["functions"]})
        markers = {row["markerName"]: row for row in ask("markers", "t-0")["byType"]}
        self.assertEqual([markers[name]["count"] for name in ("scene", "draw", ODD_TASK)], [5, 5, 5])
        self.assertTrue(markers["sleep"]["topMarkers"][0]["hasStack"])

    def test_a_trace_has_threads_waits_and_tasks(self):
        self.need_readers()
        path = self.export("perfetto")
        tracks = json.loads(self.run_reader("node", HERE / "read_trace.mjs", path))
        slices = {re.sub(r" \d+", "", track["name"]): track["slices"] for track in tracks}
        self.assertTrue(all(one["placed"] for track in slices.values() for one in track))
        name = tracks[0]["process"]
        totals, counts = Counter(), Counter()
        for one in slices[name] + slices[ODD_THREAD]:
            totals[one["name"]] += one["length_us"]
            counts[one["name"]] += 1
        self.assert_totals(totals, rounded_slices=max(counts.values()))
        rests = [one["length_us"] for one in slices[f"{name} waits"] if "rest < main" in one["args"]["stack"]]
        self.assert_totals({"rest": sum(rests)}, "--metric", "wait", names=["rest"], rounded_slices=len(rests))
        self.assertEqual([(one["name"], one["parent"]) for one in slices[f"{name} tasks"]],
                         [("draw", None), (ODD_TASK, "draw")] * 5)
        self.assertEqual(len(slices[f"{name} frames: scene"]), 5)
        events = json.loads(path.read_text())["traceEvents"]
        self.assertEqual([event["args"]["value"] for event in events if event["ph"] == "C"],
                         [0.5, 1.5, 2.5, 3.5, 4.5])

    def test_a_reader_drops_none_of_the_waits_that_touch(self):
        self.need_readers()
        path = self.export("perfetto", sources=[SOURCE / "tests/fixtures/version-1/game.dwell"])
        waits = [event for event in json.loads(path.read_text())["traceEvents"] if event["cat"] == "wait"]
        touching = sum(one["ts"] + one["dur"] == following["ts"] for one, following in zip(waits, waits[1:]))
        self.assertGreater(touching, 50)
        tracks = json.loads(self.run_reader("node", HERE / "read_trace.mjs", path))
        self.assertEqual(sum(one["placed"] for track in tracks if track["name"].endswith(" waits")
                             for one in track["slices"]), len(waits))

    def test_runs_with_the_same_ids_stay_apart_in_a_trace(self):
        copy = self.fresh_path()
        copy.write_bytes(self.recording.read_bytes())
        path = self.export("perfetto", sources=[self.recording, copy])
        busy = {(event["pid"], event["tid"]) for event in json.loads(path.read_text())["traceEvents"]
                if event["ph"] == "B"}
        self.assertEqual((len(busy), len({pid for pid, _ in busy})), (4, 2))

    def test_sqlite_answers_in_sql(self):
        with closing(sqlite3.connect(self.export("sqlite"))) as database:
            def ask(sql, *values):
                return database.execute(sql, values).fetchall()

            self.assertEqual(ask("PRAGMA integrity_check"), [("ok",)])
            self.assertEqual(ask("PRAGMA foreign_key_check"), [])
            totals = "SELECT name, total / 1e3 FROM function_totals WHERE metric = ?"
            self.assert_totals(dict(ask(totals, "cpu")))
            self.assert_totals(dict(ask(totals, "wait")), "--metric", "wait", names=["rest"])
            self.assertEqual(ask("SELECT name, COUNT(*) FROM tasks GROUP BY depth"),
                             [("draw", 5), (ODD_TASK, 5)])
            self.assertEqual(ask("SELECT rank, exit_status FROM runs"), [(None, 0)])

    def test_the_documented_schema_and_queries_are_the_real_ones(self):
        page = (SOURCE / "docs" / "reference" / "sqlite.md").read_text()
        documented = {name: re.findall(r"`(\w+)`", columns)
                      for name, columns in re.findall(r"^\| `(\w+)` \| (`.*?) \|", page, re.M)}
        with closing(sqlite3.connect(self.export("sqlite"))) as database:
            names = database.execute("SELECT name FROM sqlite_master WHERE type != 'index'")
            self.assertEqual(documented, {
                name: [column[1] for column in database.execute(f"PRAGMA table_info({name})")]
                for name, in names.fetchall()})
            queries = re.findall(r"```sql\n(.*?)```", page, re.S)
            self.assertTrue(queries)
            for query in queries:
                self.assertTrue(database.execute(query).fetchall(), query)

    def test_an_empty_export_is_an_error_and_spares_the_file(self):
        path = self.fresh_path(".kept")
        path.write_text("kept")
        for format in ("pprof", "speedscope", "firefox"):
            done = self.dwell("export", "--format", format, "--focus", "^mix$", "--ignore", "^mix$",
                              "-o", path, self.recording, status=2)
            self.assertIn("no samples", done.stderr)
            self.assertEqual(path.read_text(), "kept")


main()
