"""A page that is made with a selection holds nothing else, and --only reads the same part."""

import json
import re
import struct
import zlib

from support.live import main, weight
from node import NodeTest


def contents_of(page):
    """The inflated data of a page, without its engine."""
    size, letters = re.search(r'data-size="(\d+)">([^<]*)', page).groups()
    digits = letters.encode().translate(bytes((code - (38 if code > 60 else 37)) % 256 for code in range(256)))
    # All words at once, each in four bytes of one long number.
    lanes, number = bytearray(len(digits) // 5 * 4), 0
    for place in range(5):
        lanes[::4] = digits[place::5]
        number += int.from_bytes(lanes, "little") * 85 ** place
    data = zlib.decompress(number.to_bytes(len(lanes), "little")[:int(size)])
    manifest, rest = data.split(b"\0", 1)
    return json.loads(manifest), rest[4 + struct.unpack_from("<I", rest)[0]:]


class Part(NodeTest):
    def held(self, *options):
        manifest, data = contents_of(self.dwell("view", "-o", "-", *options).stdout)
        return json.dumps(manifest["answers"]).encode() + data

    def rows(self, *options):
        """A part does not have the callers of a lock's holder."""
        return [{**row, "holder_stacks": None} for row in self.report("marked.dwell", *options)["rows"]]

    def test_nothing_of_the_rest_is_in_the_file(self):
        program = self.compile("viewer/secrets.c", name="steps")
        path, _ = self.record(program, "parent-argument", env={"SECOND": "secret-argument"})
        copies = {row["command"].split()[-1]: row for row in self.report(path, "--view", "processes")["rows"]}
        first, second = copies["open-argument"], copies["secret-argument"]
        begins = min(row["start_us"] for row in self.report(path, "--view", "critical")["rows"] if row["pid"] == second["pid"])
        secrets = [b"secret_work", b"secret line", b"secret_helper", b"secret inlined line", b"secret-thread", b"secret-argument"]
        whole = self.held(path)
        for text in secrets:
            self.assertIn(text, whole)
        for options, absent in [(["--process", first["pid"]], [*secrets, b"parent-argument"]),
                                (["--time", f"..{begins - 10_000}us"], secrets),
                                (["--focus", "open_work"], [*secrets, b"parent-argument"]),
                                (["--ignore", "secret_"], secrets[:4]),
                                (["--hide", "secret_"], secrets[:4]),
                                (["--base", path, "--thread", first["pid"]], secrets)]:
            held = self.held(*options, path)
            for text in [b"open_work", b"open line", b"open-argument"]:
                self.assertIn(text, held, options)
            for text in absent:
                self.assertFalse(text in held, (text, options))

    def test_sums_over_a_part_are_those_of_the_selection(self):
        self.generate("marked.dwell", seed=7, samples=800)
        questions = [[], ["--metric", "wall"], ["--metric", "critical"], ["--view", "tree"], ["--view", "frames"],
                     ["--view", "threads"], ["--view", "locks"]]
        for selection in ["time=0.1..0.2", "thread=1001,1003", "frame=tick:3", "task=load slowest=20",
                          "focus=step_1 ignore=Widget.*3", "hide=step_1"]:
            plain = [f"--{word}" for word in selection.split()]
            only = [f"--only={word}" for word in selection.split()]
            # The names of locks and of their waiters take no notice of --hide.
            for question in questions[:-1] if "hide" in selection else questions:
                self.assertCountEqual(self.rows(*question, *only), self.rows(*question, *plain), (selection, question))

    def test_a_part_has_what_the_heap_held_in_its_time(self):
        path, _ = self.record(self.compile("memory/service.c"), 100_000, 0, options=["--heap"])
        window = f"time={self.report(path)['summary']['wall_us'] - 390_000}us.."
        for metric in "allocated", "peak", "live":
            held = self.folded(path, "--metric", metric, f"--only={window}")
            self.assertEqual(held, self.folded(path, "--metric", metric, f"--{window}"))
            self.assertEqual(weight(held, "load_table") > 0, metric == "peak")

    def test_a_part_gives_no_path_and_no_prediction(self):
        self.generate("marked.dwell", seed=7, samples=500)
        for words in ["whatif", "step"], ["report", "--view", "critical"]:
            self.assertIn("whole run", self.dwell(*words, "--only", "thread=1001", "marked.dwell", status=2).stderr)
        self.assertIn("time=1..2", self.dwell("report", "--only", "sort=name", "marked.dwell", status=2).stderr)


if __name__ == "__main__":
    main()
