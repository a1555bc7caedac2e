"""pprof profiles from Go and from dwell, against pprof's own reading of them."""

import gzip
import re
import subprocess

from support.live import PROGRAMS, LiveTest, main, weight


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value for number, value in fields)


def profile(*entries, texts=()):
    """Its one sample type is cpu in milliseconds. Further texts are numbered from 3."""
    return message((1, message((1, 1), (2, 2))), *entries,
                   *((6, text.encode()) for text in ["", "cpu", "milliseconds", *texts]))


class Pprof(LiveTest):
    def write(self, contents):
        path = self.fresh_path(".pb")
        path.write_bytes(contents)
        return path

    def test_go(self):
        self.need("go")
        program, path = self.folder / "trees", self.fresh_path(".pprof")
        subprocess.run(["go", "build", "-o", program, PROGRAMS / "languages/trees.go"], check=True)
        subprocess.run([program, path], check=True, capture_output=True)
        top = subprocess.run(["go", "tool", "pprof", "-top", "-unit=us", "-nodefraction=0", path],
                             check=True, capture_output=True, text=True).stdout
        theirs = {name: (float(flat), float(total)) for flat, total, name in
                  re.findall(r"^ *(\d+)(?:us)? +\S+% +\S+% +(\d+)us +\S+% +(\S+)", top, re.M)}
        report = self.report(path)
        self.assertIn("main.grow", theirs)
        self.assertEqual({row["name"]: (row["self_us"], row["total_us"]) for row in report["rows"]}, theirs)
        self.assertEqual(report["summary"]["samples"] * 10_000, report["summary"]["cpu_us"])

    def test_own_export_reads_back_the_same(self):
        recording, _ = self.record(self.compile("workloads/waits.c"), 2)
        path = self.fresh_path(".pb.gz")
        self.dwell("export", "--format", "pprof", "-o", path, recording)
        for metric in "samples", "cpu", "wait":
            theirs, ours = (self.folded(file, "--metric", metric) for file in (recording, path))
            for stack in {*theirs, *ours}:
                self.assertAlmostEqual(theirs.get(stack, 0), ours.get(stack, 0), delta=2, msg=stack)

    def test_addresses_are_named_only_by_build_id(self):
        self.need("readelf")
        program = self.compile("workloads/shares.c")
        text = subprocess.run(["readelf", "-Wnsl", program], check=True, capture_output=True, text=True).stdout
        build_id = re.search(r"Build ID: (\w+)", text)[1]
        offset, start = (int(number, 16) for number in re.search(r"LOAD +(\w+) (\w+) .* R E", text).groups())
        heavy = int(re.search(r": (\w+) .* heavy$", text, re.M)[1], 16)
        for claimed, named in (build_id, 7000), ("ab" * 20, 0), ("", 0):
            path = self.write(profile(
                (2, message((1, 1), (2, 7))),
                (3, message((1, 1), (2, 0x700000), (3, 0x800000), (4, offset), (5, 3), (6, 4))),
                (4, message((1, 1), (2, 1), (3, 0x700000 + heavy - start))), texts=[str(program), claimed]))
            self.assertEqual(weight(self.folded(path), "heavy"), named)

    def test_broken_profiles_give_the_cause(self):
        location = (4, message((1, 1)))
        sound = profile((2, message((1, 1), (2, 7))), location)
        self.assertEqual(self.folded(self.write(sound)), {("[unknown]",): 7000})
        for contents, cause in [
                (sound[:-3], "offset 23"), (gzip.compress(sound)[:-12], "cut short"), (profile(), "no samples"),
                (profile((2, b"\xff\xff"), location), "offset 6"),
                (profile((2, message((1, 9), (2, 7)))), "sample 1: there is no location 9"),
                (profile((2, message((1, 1), (2, -7))), location), "negative"),
                (profile((2, message((1, 1), (2, 1), (2, 2))), location), "2 values for 1 types"),
                (sound + message((2, b"")) * (1 << 23), "limit")]:
            self.assertIn(cause, self.dwell("report", self.write(contents), status=2).stderr)


if __name__ == "__main__":
    main()
