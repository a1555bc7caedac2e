"""What is particular to AArch64: return addresses in a register, and signed ones on the stack."""

import platform
import subprocess
import unittest
from pathlib import Path

from support.live import LiveTest, main, truths, weight

SIGNING = "-mbranch-protection=pac-ret+leaf"
BUILDS = (["-O2"], ["-O0"], ["-fomit-frame-pointer"], [SIGNING], [SIGNING + "+b-key", "-O0"])


@unittest.skipUnless(platform.machine() == "aarch64", "needs AArch64; see `make test-arm`")
class Stacks(LiveTest):
    def test_leaf_functions_have_their_callers_in_every_build_and_source(self):
        self.need_perf_events()
        for flags in BUILDS:
            for source in ("perf", "ptrace"):
                with self.subTest(flags=flags, source=source):
                    path, _ = self.record(self.compile("counters/instructions.c", *flags), 200,
                                          options=["--source", source, "--no-probe"])
                    summary, stacks = self.report(path)["summary"], self.folded(path)
                    self.assertEqual(summary["source"], source)
                    loops = weight(stacks, "long_loop") + weight(stacks, "short_loop")
                    for stack in stacks:
                        if "long_loop" in stack:
                            self.assertEqual((stack[0], stack[stack.index("long_loop") - 1]),
                                             ("_start", "main"))
                    self.assert_share(weight(stacks, "long_loop"), loops, 0.75, summary["samples"])

    def test_the_signing_builds_really_sign(self):
        if "paca" not in Path("/proc/cpuinfo").read_text():
            self.skipTest("this processor has no pointer authentication")
        self.need("objdump")
        program = self.compile("counters/instructions.c", SIGNING)
        self.assertIn("paciasp", subprocess.check_output(["objdump", "-d", program], text=True))

    def test_waits_and_locks_have_their_stacks_with_both_sources(self):
        self.need_perf_events()
        for source in ("perf", "ptrace"):
            with self.subTest(source=source):
                path, done = self.record(self.compile("workloads/waits.c", SIGNING), 15,
                                         options=["--source", source, "--locks", "--no-probe"])
                stacks, truth = self.folded(path, "--metric", "wait"), truths(done.stdout)
                self.assertEqual(truth.pop("interrupted"), 0)
                # The emulated guest is sampled too rarely to divide the time exactly: a wait lasts
                # for only a few periods. Their sum comes from the scheduler.
                seen = {name: weight(stacks, "main", name) for name in truth}
                self.assertAlmostEqual(sum(seen.values()) / sum(truth.values()), 1, delta=0.15)
                for name in "want_table", "read_feed", "long_nap":
                    self.assertTrue(0.5 < seen[name] / truth[name] < 2, (name, seen, truth))
                self.assertGreater(seen["short_naps"], 0)
                locks = {row["name"]: row for row in self.report(path, "--view", "locks")["rows"]}
                self.assertEqual(locks["table_lock"]["holders"][0]["name"], "hold_table")

    def test_annotate_shows_the_loop(self):
        path, _ = self.record(self.compile("counters/instructions.c"), 200)
        self.assertRegex(self.dwell("annotate", "long_loop", path).stdout,
                         r"(?s)% .*subs +x0, x0, #1.*b\.ne")
        self.assertEqual(self.report(path, "--view", "loops")["rows"][0]["function"], "long_loop")


main()
