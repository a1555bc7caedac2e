"""What must hold for the scenes of tests/programs/python/scenes.py, under any version."""

import re
import shutil

from support.live import PROGRAMS, LiveTest, weight

DEBIAN = "/usr/bin/python3"
ALL = ["native", "names", "coroutines", "reuse", "garbage", "deep", "threads", "children"]


def script_frames(stack):
    return tuple(frame.removesuffix("_[py]") for frame in stack if frame.endswith("_[py]"))


def py(*names):
    return [f"{name}_[py]" for name in names]


class ScenesTest(LiveTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.script = shutil.copy(PROGRAMS / "python/scenes.py", cls.folder)
        cls.compile("python/between.c", "-shared", "-fPIC", name="libbetween.so")

    def line_of(self, label):
        lines = (PROGRAMS / "python/scenes.py").read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# line: {label}"))

    def assert_script_stack(self, stacks, *frames):
        """Some stack's script frames end with just these."""
        self.assertIn(frames, {script_frames(stack)[-len(frames):] for stack in stacks})

    def check_scenes(self, python, source, **how):
        path, _ = self.record(python, self.script, *ALL, options=["--source", source], **how)
        stacks = self.folded(path)
        self.check_stacks(stacks)
        self.check_lines(path)
        self.check_waits(path)

    def check_agent(self, python):
        path, _ = self.record(python, self.script, "allocate", "threads", options=["--heap", "--locks"])
        stacks = self.folded(path, "--metric", "allocated")
        self.assertGreater(weight(stacks, *py("<module>", "allocate")), 80 << 20)
        names = [row["name"] for row in self.report(path, "--view", "locks")["rows"]]
        self.assertEqual([name for name in names if "GIL" in name or "_PyRuntime" in name], ["GIL"])

    def check_stacks(self, stacks):
        self.assertTrue(weight(stacks, *py("native"), "call_back", *py("called_back", "work")))
        self.assertTrue(weight(stacks, *py("<module>", "native"), "call_back", "native_work"))
        self.assertFalse(weight(stacks, *py("called_back"), "call_back"))
        self.assertFalse(weight(stacks, *py("called_back"), "native_work"))
        for frames in [("names", "Shape.area", "Shape.area.<locals>.größe_面积", "work"),
                       ("names", "<module>", "𐐨", "work"),
                       ("<module>", "coroutines", "serve", "handle", "produce", "work"),
                       ("deep", *["descend"] * 901, "work"),
                       ("Thread.run", "hog", "work"), ("children", "forked", "work"),
                       ("<module>", "started", "work"), ("Thread.run", "beside_children", "work")]:
            self.assert_script_stack(stacks, *frames)
        self.assertTrue(weight(stacks, *py("garbage"), "[garbage collection]"))

        pairs = {pair for stack in stacks
                 for pair in re.findall(r"outer_(\d+);inner_(\d+)", ";".join(script_frames(stack)))}
        self.assertEqual({(outer, inner) for outer, inner in pairs if outer != inner}, set())
        self.assertGreater(len(pairs), 5)

    def check_lines(self, path):
        rows = self.report(path, "--view", "lines", "--limit", "10000")["rows"]
        lines = {(row["name"], row["file"], row["line"]) for row in rows}
        for name in "native", "called_back", "garbage":
            self.assertIn((name, str(self.script), self.line_of(name)), lines)
        self.assertIn(("𐐨", "ünï/код😀.py", 1), lines)

    def check_waits(self, path):
        sleeps = [row for row in self.report(path, "--view", "waits")["rows"] if row["kind"] == "sleep"]
        self.assertIn(("doze", self.line_of("doze")), [(row["name"], row["line"]) for row in sleeps])
        gil, = [row for row in self.report(path, "--view", "locks")["rows"] if row["name"] == "GIL"]
        self.assertIn("poll", [waiter["name"] for waiter in gil["waiters"]])
        self.assertIn("hog", gil["holder_stacks"][0]["frames"])
