"""Hardware events. These run wherever a PMU is present, as in the guest of `make test-arm`."""

import json
import subprocess

from support.live import EMULATED, LiveTest, main, weight

MILLIONS = 400


class Pmu(LiveTest):
    def setUp(self):
        cycles = self.stat("cycles:u", "true")["cycles:u"]
        if cycles["unavailable"]:
            self.assertFalse(EMULATED, cycles["unavailable"])
            self.skipTest(cycles["unavailable"])
        self.loops = self.compile("counters/instructions.c")

    def stat(self, events, *command):
        done = self.dwell("stat", "--format", "json", "-e", events, "--", *command)
        return {row["name"]: row for row in json.loads(done.stderr)["rows"]}

    def events(self, path):
        return {row["name"]: row for row in self.report(path, "--view", "events")["rows"]}

    def test_a_known_number_of_instructions_is_counted(self):
        rows = self.stat("cycles:u,instructions:u", self.loops, MILLIONS)
        instructions = rows["instructions:u"]["mean"]
        self.assertAlmostEqual(instructions / 1e6, MILLIONS, delta=MILLIONS / 100)
        self.assertAlmostEqual(rows["ipc"]["mean"], instructions / rows["cycles:u"]["mean"], places=4)

    def test_more_events_than_counters_take_turns(self):
        names = [f"instructions/period={10**9 + copy}/u" for copy in range(24)]
        rows = self.stat(",".join(names), self.loops, 4 * MILLIONS)
        for name in names:
            self.assertAlmostEqual(rows[name]["mean"] / 1e6, 4 * MILLIONS, delta=MILLIONS)
        self.assertLess(min(rows[name]["counted_pct"] for name in names), 70)

    def test_samples_on_cycles_have_stacks_and_add_up(self):
        path, _ = self.record(self.loops, 4 * MILLIONS, options=["-e", "cycles"])
        stacks, row = self.folded(path, "--metric", "cycles"), self.events(path)["cycles"]
        self.assert_share(weight(stacks, "main", "long_loop"), row["total"], 0.75, row["samples"])
        counted = self.stat("cycles", self.loops, 4 * MILLIONS)["cycles"]["mean"]
        self.assertAlmostEqual(row["total"] / counted, 1, delta=0.3)

    def test_sampled_events_take_turns_too(self):
        names = [f"cycles/period={5000000 + 1009 * copy}/" for copy in range(20)]
        path, _ = self.record(self.loops, 4 * MILLIONS, options=["-e", ",".join(names)])
        rows = self.events(path)
        counted = self.stat("cycles", self.loops, 4 * MILLIONS)["cycles"]["mean"]
        self.assertLess(max(rows[name]["counted_pct"] for name in names), 80)
        self.assertAlmostEqual(sum(rows[name]["total"] for name in names) / len(names) / counted, 1,
                               delta=0.3)

    def test_an_ordinary_recording_has_the_cpi_of_functions_loops_and_lines(self):
        path, _ = self.record(self.loops, 5 * MILLIONS)
        cpi = self.stat("cycles,instructions", self.loops, MILLIONS)["cpi"]["mean"]
        for view in ("functions", "loops", "lines"):
            hottest = self.report(path, "--view", view)["rows"][0]
            self.assertAlmostEqual(hottest["cpi"] / cpi, 1, delta=0.35, msg=view)
        path, _ = self.record("true", options=["--no-counters"])
        self.dwell("report", "--metric", "cycles", path, status=2)

    def test_the_whole_machine_is_recorded(self):
        if not EMULATED:
            self.skipTest("only the emulated guest is the tests' own machine")
        path = self.fresh_path()
        with subprocess.Popen([self.loops, str(1000 * MILLIONS)]) as running:
            try:
                self.dwell("record", "--all", "--duration", 2, "-e", "cycles", "-o", path)
            finally:
                running.kill()
        for metric in ("cpu", "cycles"):
            own = self.folded(path, "--metric", metric, "--process", running.pid)
            whole = sum(self.folded(path, "--metric", metric).values())
            self.assertGreater(weight(own, "main", "long_loop") / whole, 0.4)
        self.assertAlmostEqual(self.report(path)["summary"]["cpu_us"] / 2e6, 1, delta=0.15)


main()
