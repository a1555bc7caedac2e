"""The flight recorder saves a snapshot by itself after a long stall or frame."""

import json
import re
import subprocess

from support.live import LiveTest, main, truths


class Snapshots(LiveTest):
    def start(self, steps, *options):
        path = self.fresh_path()
        command = ["record", "-o", path, "--keep-last", 0.2, "--snapshot-over", 0.3, *options,
                   "--", self.compile("servers/hitches.c"), *steps.split()]
        return path, subprocess.Popen(self.command_for(command), stdout=subprocess.PIPE,
                                      stderr=subprocess.PIPE, **self.options_for(as_user=True))

    def finish(self, path, process):
        """Gives the snapshots in order, the truths and dwell's messages."""
        output, errors = process.communicate(timeout=100)
        self.assertEqual(process.returncode, 0, errors)
        return sorted(self.folder.glob(f"{path.stem}.snapshot-*")), truths(output), errors

    def reason(self, snapshot):
        reasons = re.findall(r'"This snapshot was taken because (.*?)"', json.dumps(self.report(snapshot)))
        self.assertEqual(len(reasons), 1)
        return reasons[0]

    def check_stalls(self, source):
        kinds = {"c": "rebuild_index", "b": "ask_backend"}
        runs = [self.start(f"i300 {kind}900 i2200", "--source", source) for kind in kinds]
        idle = self.start("i1200 c5 i1200 c5 i900", "--source", source)
        for (kind, name), run in zip(kinds.items(), runs):
            snapshots, truth, errors = self.finish(*run)
            self.assertEqual(len(snapshots), 1, errors)
            self.assertRegex(errors, rf"wrote {snapshots[0]}, because .* stalled for .* in {name}")
            reason = self.reason(snapshots[0])
            stall = self.report(snapshots[0], "--view", "stalls")["rows"][0]
            self.assertEqual((stall["name"], stall["unfinished"]), (name, False))
            self.assertAlmostEqual(stall["duration_us"], truth[kind], delta=0.2 * truth[kind])
            start = float(re.search(r"--time ([\d.]+)\.\.", reason)[1])
            self.assertAlmostEqual(start, stall["start_us"] / 1e6, delta=0.05)
            self.assertEqual(self.report(run[0])["summary"]["wall_us"], 200000)
        self.assertEqual(self.finish(*idle)[0], [])

    def test_a_stall_longer_than_the_window_is_whole_and_idleness_is_none(self):
        self.need_perf_events()
        self.check_stalls("perf")

    def test_the_same_by_ptrace(self):
        self.check_stalls("ptrace")

    def test_frames_and_the_bound(self):
        slow = self.start("f c1 f b700 f c1 f", "--no-waits")
        idle = self.start("f i800 f i800 f")
        bounded = self.start("f b400 f b1 " + "f b400 " * 8 + "f", "--max-snapshots", 2)
        snapshots, truth, _ = self.finish(*slow)
        self.assertEqual(len(snapshots), 1)
        self.assertIn("a frame 'tick' took", self.reason(snapshots[0]))
        longest = max(row["max_us"] for row in self.report(snapshots[0], "--view", "frames")["rows"])
        self.assertAlmostEqual(longest, truth["b"], delta=0.2 * truth["b"])
        self.assertEqual(self.finish(*idle)[0], [])
        snapshots, _, errors = self.finish(*bounded)
        self.assertEqual(len(snapshots), 2, errors)
        self.assertEqual(errors.count("allows no more"), 1)

    def test_options_that_need_others(self):
        for option, needed in (("--snapshot-over", "--keep-last"), ("--max-snapshots", "--snapshot-over")):
            self.assertIn(f"needs {needed}", self.dwell("record", option, 1, "--", "true", status=125).stderr)


main()
