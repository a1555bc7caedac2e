"""dwell stat and dwell events, with what every machine has."""

import csv
import json
import subprocess
import sys

from support.live import LiveTest, main, truths


class Stat(LiveTest):
    def stat(self, *arguments, **how):
        """The whole report, with its rows by name, and the finished process."""
        path = self.fresh_path(".json")
        done = self.dwell("stat", "--format", "json", "--report", path, *arguments, **how)
        report = json.loads(path.read_text())
        report["rows"] = {row["name"]: row for row in report["rows"]}
        return report, done

    def test_times_faults_and_memory_are_true_with_or_without_perf_events(self):
        shares, faults = self.compile("workloads/shares.c"), self.compile("counters/faults.c")
        for no_perf in (False, True):
            with self.subTest(no_perf=no_perf):
                report, done = self.stat("--", shares, 600, no_perf=no_perf, as_user=True)
                rows, burnt = report["rows"], sum(truths(done.stdout).values())
                self.assertAlmostEqual((rows["user"]["mean"] + rows["sys"]["mean"]) / burnt, 1.05,
                                       delta=0.07)
                self.assertGreater(rows["wall"]["mean"], burnt)
                rows = self.stat("--", faults, 2000, no_perf=no_perf, as_user=True)[0]["rows"]
                self.assertAlmostEqual(rows["page-faults"]["mean"], 8100, delta=150)
                self.assertGreater(rows["max-rss"]["mean"], 5800 * 4096)

    def test_a_missing_event_has_a_reason_and_no_value(self):
        row = self.stat("-e", "cycles", "--", "true", no_perf=True)[0]["rows"]["cycles"]
        self.assertIsNone(row["mean"])
        self.assertRegex(row["unavailable"], "blocked|forbids")
        self.assertRegex(self.dwell("stat", "--", "true", no_perf=True).stderr,
                         r"(?s)unavailable.*cycles")

    def test_the_kinds_of_fault_add_up(self):
        rows = self.stat("-e", "page-faults", "--", "true")[0]["rows"]
        self.assertLessEqual(rows["minor-faults"]["mean"], rows["page-faults"]["mean"])

    def test_repeats_give_the_mean_and_the_spread(self):
        log = self.fresh_path(".log")
        script = f"echo >>{log}; head -c $(($(wc -l <{log}) * 1000000)) /dev/zero >/dev/null"
        report, _ = self.stat("-r", 3, "--", "sh", "-c", script)
        self.assertEqual(report["summary"]["runs"], 3)
        self.assertAlmostEqual(report["rows"]["write-bytes"]["mean"], 2e6, delta=100)
        self.assertAlmostEqual(report["rows"]["write-bytes"]["stddev"], 1e6, delta=100)

    def test_the_program_keeps_its_streams_and_its_status(self):
        done = self.dwell("stat", "--", "sh", "-c", "cat; exit 7", input="hello", status=7)
        self.assertEqual(done.stdout, "hello")
        self.dwell("stat", "--", "sh", "-c", "kill -TERM $$", status=-15)
        self.dwell("stat", "--", self.folder / "absent", status=127)
        self.assertIn("cycels", self.dwell("stat", "-e", "cycels", "--", "true", status=125).stderr)

    def test_a_sleeper_is_told_to_look_at_waits_and_has_intervals(self):
        report, _ = self.stat("--interval", 0.1, "--", "sleep", 0.55)
        self.assertIn("--view waits", report["summary"]["verdict"])
        ends = [row["end_us"] for row in report["intervals"]]
        self.assertGreater(len(ends), 1)
        self.assertEqual(ends, sorted(ends))
        self.assertAlmostEqual(sum(row["task-clock_us"] for row in report["intervals"]),
                               report["rows"]["task-clock"]["mean"], delta=20000)

    def test_a_running_process_is_counted_by_thread(self):
        script = ("import threading, time\n"
                  "def spin():\n"
                  "    print(threading.get_native_id(), flush=True)\n"
                  "    while True: pass\n"
                  "threading.Thread(target=spin).start(); time.sleep(1000)")
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as target:
            try:
                spinner = int(target.stdout.readline())
                report, _ = self.stat("-p", target.pid, "--duration", 0.5, "--per-thread")
                self.assertIsNone(target.poll())
            finally:
                target.kill()
        busiest, sleeper = report["threads"]
        self.assertEqual((busiest["tid"], sleeper["tid"]), (spinner, target.pid))
        self.assertGreater(busiest["task-clock_us"], 5 * sleeper["task-clock_us"])

    def test_every_listed_event_can_be_counted(self):
        self.need_perf_events()
        listing = self.dwell("events", "--format", "csv", "fault").stdout.splitlines()
        events = {row["name"]: row for row in csv.DictReader(listing) if row["kind"] == "software"}
        self.assertIn("storage", events["major-faults"]["description"])
        self.assertNotIn("task-clock", events)
        rows = self.stat("-e", ",".join(events), "--", "true")[0]["rows"]
        for name in events:
            self.assertIsNotNone(rows[name]["mean"])


main()
