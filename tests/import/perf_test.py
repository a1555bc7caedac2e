"""Files that perf writes here and now, against perf's own reading of them."""

import collections
import os
import re
import shutil
import struct
import subprocess

from support.live import LiveTest, main, weight

DWARF = ["--call-graph", "dwarf"]
# perf asks for the kernel's call chains even of a user-only event, which a kernel may grant to root alone.
RECORD = ["record", "-F", "500", *(["--user-callchains"] if os.geteuid() else [])]


class Perf(LiveTest):
    def setUp(self):
        self.need("perf")
        self.need_perf_events()
        self.shares = self.compile("workloads/shares.c")

    def perf(self, *arguments):
        done = subprocess.run(["perf", *arguments], capture_output=True, cwd=self.folder,
                              env={**os.environ, "HOME": str(self.folder), "DEBUGINFOD_URLS": ""})
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def perf_record(self, *options, command=None):
        path = self.fresh_path(".data")
        events = [] if "-e" in options else ["-e", "cpu-clock"]
        self.perf(*RECORD, "-N", "-o", path, *events, *options, "--",
                  *(command or [self.shares, "200"]))
        return path

    def write(self, contents):
        path = self.fresh_path(".data")
        path.write_bytes(contents)
        return path

    def perfs_periods(self, path):
        """By event, then by function."""
        text = self.perf("report", "-i", path, "--stdio", "--no-children", "--no-inline", "--no-group",
                         "-g", "none", "-F", "period,sym").decode()
        events = {}
        for section in text.split("# Samples: ")[1:]:
            periods = events[re.search(r"events? '(.*)'", section)[1]] = collections.Counter()
            for period, name in re.findall(r"^ *(\d+) +\[.\] (\S+)", section, re.M):
                periods[name] += int(period)
        return events

    def assert_as_perf_reads_it(self, path, original=None, hot="heavy", others=("main", "light")):
        theirs = next(iter(self.perfs_periods(original or path).values()))
        ours = {row["name"]: row["self_us"] for row in self.report(path, "--no-inline")["rows"]}
        for name in hot, *others:
            self.assertAlmostEqual(ours.get(name, 0), theirs[name] / 1000, delta=1)
        self.assertGreater(ours[hot], 0)
        self.assertAlmostEqual(self.report(path)["summary"]["cpu_us"], theirs.total() / 1000, delta=1)

    def assert_whole_stacks(self, path):
        stacks = self.folded(path)
        self.assertGreater(weight(stacks, "_start", "main", "medium_[i]"), 0)
        self.assertGreater(weight(stacks, "_start", "main", "heavy"), 0.9 * weight(stacks, "heavy"))

    def test_dwarf_stacks(self):
        for options in [], ["-z"], ["--buildid-mmap"]:
            with self.subTest(options):
                path = self.perf_record(*DWARF, *options)
                self.assert_as_perf_reads_it(path)
                self.assert_whole_stacks(path)

    def test_stream(self):
        stream = self.perf(*RECORD, "-e", "cpu-clock", *DWARF, "-o", "-", self.shares, "200")
        path = self.write(stream)
        self.assert_as_perf_reads_it(path)
        self.assert_whole_stacks(path)
        piped = subprocess.run([self.program, "export", "--format", "folded", "-"], input=stream,
                               capture_output=True, check=True)
        self.assertIn(b"main;heavy ", piped.stdout)

    def test_newer_compressed_records(self):
        """Linux 6.16 gave them another type, and a size of their own."""
        stream = self.perf(*RECORD, "-e", "cpu-clock", "-z", "-o", "-", self.shares, "200")
        newer, at = stream[:16], 16
        while at < len(stream):
            kind, _, size = struct.unpack_from("<IHH", stream, at)
            body, record = stream[at + 8:at + size], stream[at:at + size]
            if kind == 81:
                padded = body + bytes(-len(body) % 8)
                record = struct.pack("<IHHQ", 83, 0, 16 + len(padded), len(body)) + padded
            newer += record
            at += size
        self.assertGreater(weight(self.folded(self.write(newer)), "heavy"), 0)
        self.assertEqual(self.folded(self.write(newer)), self.folded(self.write(stream)))

    def test_frame_pointers_are_believed_only_where_code_keeps_them(self):
        kept = self.compile("workloads/shares.c", "-O0")
        path = self.perf_record("-g", command=[kept, "200"])
        self.assert_as_perf_reads_it(path)
        whole = {stack: amount for stack, amount in self.folded(path).items()
                 if "[truncated]" not in stack and "[inferred]" not in stack}
        self.assertGreater(weight(whole, "main", "heavy"), 0.9 * weight(self.folded(path), "heavy"))

        omitted = self.compile("workloads/shares.c", "-fomit-frame-pointer")
        stacks = self.folded(self.perf_record("-g", command=[omitted, "200"]))
        callers = {stack[-2] for stack in stacks if stack[-1] == "heavy"}
        self.assertTrue(callers)
        self.assertLessEqual(callers, {"main", "[truncated]", "[inferred]"})

    def test_several_events(self):
        # A group is read at samples, on their CPU alone, so the faults of a start-up may all be missed.
        faulting = [self.compile("counters/faults.c"), "100", "40"]
        for events in "cpu-clock:u,page-faults/period=1/u", "{cpu-clock:u,page-faults:u}:S":
            with self.subTest(events):
                path = self.perf_record("-e", events, "-g", command=faulting)
                self.assert_as_perf_reads_it(path, hot="no_faults", others=("many_faults", "few_faults"))
                faults = [periods for name, periods in self.perfs_periods(path).items() if "fault" in name]
                self.assertEqual(sum(self.folded(path, "--metric", "page-faults").values()), faults[0].total())

    def test_processes_keep_their_own_mappings_and_names(self):
        other = self.compile("names/hidden.c", name="other")
        path = self.perf_record(*DWARF, command=["sh", "-c", '"$0" 100 & "$1"; wait', self.shares, other])
        self.assertGreater(weight(self.folded(path, "--process", "other"), "main", "hidden_work"), 0)
        self.assertEqual(weight(self.folded(path, "--process", "other"), "heavy"), 0)
        self.assertGreater(weight(self.folded(path), "main", "heavy"), 0)

    def test_rebuilt_program_is_not_used(self):
        for flags in [], ["-Wl,--build-id=none"]:
            with self.subTest(flags):
                target, first = self.folder / "target", self.compile("names/hidden.c", *flags)
                shutil.copy(first, target)
                path = self.perf_record(command=[target])
                self.assertGreater(weight(self.folded(path), "hidden_work"), 0)
                shutil.copy(self.compile("names/hidden.c", "-DNAME=impostor", *flags), target)
                self.assertEqual(weight(self.folded(path), "impostor"), 0)
                self.assertIn("not the file that ran", " ".join(self.report(path)["warnings"]))
                if not flags:
                    self.assertGreater(weight(self.folded(path, "--symbols", first), "hidden_work"), 0)

    def test_another_machines_kernel_gets_no_names(self):
        if os.geteuid():
            self.skipTest("only root is sure to sample the kernel")
        path = self.perf_record("-g", command=["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=20"])
        self.assertTrue(any(stack[-1].endswith("_[k]") for stack in self.folded(path)))
        release = os.uname().release.encode()
        foreign = self.folded(self.write(path.read_bytes().replace(release + b"\0", b"9" * len(release) + b"\0")))
        self.assertFalse(any(stack[-1].endswith("_[k]") for stack in foreign))
        self.assertGreater(weight(foreign, "[kernel]"), 0)

    def test_cut_and_damaged_files(self):
        whole = self.perf_record().read_bytes()
        start, size = struct.unpack_from("<QQ", whole, 40)
        cut = self.report(self.write(whole[:start + size - 300]))
        self.assertIn("cut short", " ".join(cut["warnings"]))
        self.assertGreater(cut["summary"]["samples"], 0)
        for contents, cause in [(whole[:60], "header"), (whole[:start + 20], "before its first sample"),
                                (whole[:start] + bytes(len(whole) - start), f"offset {start}"),
                                (b"2ELIFREP" + whole[8:], "big-endian")]:
            self.assertIn(cause, self.dwell("report", self.write(contents), status=2).stderr)

    def test_compression_bomb_is_refused(self):
        # Each block of this frame repeats a byte 128 K times, which reads as records of 2,056 bytes.
        frame = b"\x28\xb5\x2f\xfd\x00\x58" + (struct.pack("<I", 1 << 20 | 2)[:3] + b"\x08") * 16000
        bomb = b"PERFILE2" + struct.pack("<QIHH", 16, 81, 0, 8 + len(frame)) + frame
        self.assertIn("unpacks to more than", self.dwell("report", self.write(bomb), status=2).stderr)

    def test_script(self):
        path = self.perf_record(*DWARF, "-F", "100")
        for fields in [], ["-F", "+pid"], ["-F", "comm,tid,period,event,ip,sym"], ["--header", "--ns"]:
            with self.subTest(fields):
                text = self.perf("script", "-i", path, "--no-inline", *fields)
                self.assert_as_perf_reads_it(self.write(text), path)
                self.assertGreater(weight(self.folded(self.write(text)), "main", "heavy"), 0)

    def test_script_without_stacks(self):
        path = self.perf_record()
        self.assert_as_perf_reads_it(self.write(self.perf("script", "-i", path)), path)


if __name__ == "__main__":
    main()
