"""The resident size: over time, divided by use, by first touch, and at a kill for lack of memory."""

import ctypes.util
import os
import re
import signal
import subprocess
from pathlib import Path

from support.live import LiveTest, main, truths, weight

MB = 1 << 20


class ResidentTest(LiveTest):
    def scene(self, *words, flags=(), options=("--heap",), **how):
        path, done = self.record(self.compile("resident/pages.c", *flags), *words, options=options,
                                 as_user=True, **how)
        return path, truths(done.stdout, required=False)

    def parts(self, path, *options):
        rows = self.report(path, "--view", "resident", *options)["rows"]
        return {row["name"]: row["bytes"] for row in rows}

    def verdict(self, path):
        return " ".join(self.dwell("report", "--view", "summary", path).stdout.split())

    def assert_megabytes(self, amount, least, most):
        self.assertTrue(least <= amount / MB <= most, f"{amount / MB} is not in {least}..{most}")

    def assert_filled(self, amount, megabytes, most, parts):
        """For what was filled last. The peak is when the size first came within 1% of its greatest."""
        self.assert_megabytes(amount, megabytes - 0.1 - 0.015 * sum(parts.values()) / MB, most)

    def assert_adds_up(self, parts, truth):
        self.assertAlmostEqual(sum(parts.values()) / truth["VmHWM"], 1, delta=0.05)


class Division(ResidentTest):
    def test_each_kind_of_page_at_a_peak_just_before_the_exit(self):
        for source in ("auto", "ptrace"):
            with self.subTest(source):
                path, truth = self.scene("all", options=["--heap-interval", "16384", "--source", source])
                parts = self.parts(path)
                self.assert_adds_up(parts, truth)
                # Where huge pages are always on, a filled range may grow by one at each end.
                self.assert_filled(parts["heap"], 24.6, 33, parts)
                self.assert_megabytes(parts["allocator"], 12, 19)
                self.assert_megabytes(parts["mappings"], 11.9, 16.1)
                self.assert_megabytes(parts["stacks"], 5.9, 7.5)
                self.assert_megabytes(parts["files"], 10, 14)
                self.assert_megabytes(parts["shared"], 7.9, 8.1)
                stacks = self.folded(path, "--metric", "resident")
                self.assert_filled(weight(stacks, "fill_block"), 24, 24.1, parts)
                self.assert_megabytes(weight(stacks, "fill_shared"), 7.9, 8.1)
                self.assert_megabytes(weight(stacks, "leave_untouched"), 0, 4.5)

    def test_a_brief_peak_with_each_allocator(self):
        for allocator in ("c", "jemalloc", "tcmalloc_minimal", "mimalloc"):
            with self.subTest(allocator):
                library = ctypes.util.find_library(allocator)
                if not library:
                    self.skipTest(f"lib{allocator} is not installed")
                path, truth = self.scene("brief", flags=[f"-l:{library}"])
                parts = self.parts(path)
                self.assert_adds_up(parts, truth)
                if allocator == "c":
                    stacks = self.folded(path, "--metric", "resident")
                    self.assert_filled(weight(stacks, "fill_block"), 40, 40.1, parts)

    def test_huge_pages_count_whole(self):
        path, truth = self.scene("huge")
        if truth["RssAnon"] < 32 * MB:
            self.skipTest("the kernel gave no huge pages")
        parts = self.parts(path)
        self.assert_adds_up(parts, truth)
        self.assertAlmostEqual(parts["heap"] / truth["RssAnon"], 1, delta=0.08)

    def test_pages_of_several_processes_count_once(self):
        path, _ = self.scene("forks")
        parts = self.parts(path)
        self.assert_megabytes(parts["heap"], 34, 37)
        self.assert_megabytes(parts["shared"], 7.9, 8.1)
        self.assert_megabytes(parts["allocator"], 0, 3)


class WithoutAgent(ResidentTest):
    def test_a_static_program_tells_who_touches(self):
        for source in ("auto", "ptrace"):
            with self.subTest(source):
                path, truth = self.scene("touches", flags=["-static"],
                                         options=["--heap", "--source", source])
                parts = self.parts(path)
                self.assert_adds_up(parts, truth)
                self.assertNotIn("allocator", parts)
                self.assertIn("were not seen", self.verdict(path))
                stacks = self.folded(path, "--metric", "touched")
                self.assert_megabytes(sum(stacks.values()), 64, 140)
                self.assertGreater(weight(stacks, "touch_much"), weight(stacks, "touch_little"))

    def test_a_running_program_is_divided(self):
        with subprocess.Popen([self.compile("resident/pages.c"), "rest", "60000000"],
                              stdout=subprocess.PIPE, **self.options_for()) as program:
            try:
                program.stdout.readline()
                path = self.fresh_path()
                self.dwell("record", "--heap", "-p", program.pid, "--duration", "1", "-o", path)
            finally:
                program.kill()
        self.assert_megabytes(self.parts(path)["mappings"], 23.9, 27)


class OverTime(ResidentTest):
    def test_a_window_has_a_division_of_its_own(self):
        path, _ = self.scene("rest", "1500000", options=["--heap", "--keep-last", "1"])
        parts = self.parts(path)
        self.assert_filled(parts["heap"], 24, 25, parts)

    def test_a_program_that_dies_while_it_grows_was_scanned_on_the_way(self):
        path, _ = self.scene("dies", status=-signal.SIGKILL)
        self.assert_megabytes(self.parts(path)["heap"], 25, 101)


class OutOfMemory(ResidentTest):
    def make_cgroup(self, limit):
        """One below this process's own, of version 1. Version 2 allows none beside processes."""
        own = re.search(r":memory:(.*)", Path("/proc/self/cgroup").read_text())
        try:
            folder = Path(f"/sys/fs/cgroup/memory{own[1]}/dwell-test-{os.getpid()}")
            folder.mkdir()
        except (OSError, TypeError):
            self.skipTest("this user cannot make a memory cgroup here")
        self.addCleanup(folder.rmdir)
        (folder / "memory.limit_in_bytes").write_text(str(limit))
        (folder / "memory.swappiness").write_text("0")
        return folder

    def test_the_victim_leaves_what_it_held(self):
        join = f'echo $$ > {self.make_cgroup(64 * MB)}/cgroup.procs; exec "$@"'
        path, _ = self.record("sh", "-c", join, "sh", self.compile("resident/pages.c"), "grow",
                                 500, 8000, options=["--heap"], status=-signal.SIGKILL)
        self.assertIn("killed for lack of memory", self.verdict(path))
        self.assert_megabytes(sum(self.parts(path).values()), 55, 72)
        self.assert_megabytes(weight(self.folded(path, "--metric", "resident"), "grow"), 8, 66)

    def test_another_kill_is_not_blamed_on_memory(self):
        path, _ = self.record("sh", "-c", "sleep 0.05; kill -9 $$", status=-signal.SIGKILL)
        self.assertNotIn("lack of memory", self.verdict(path))


if __name__ == "__main__":
    main()
