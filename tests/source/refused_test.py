"""What is left where the kernel refuses calls or files. tests/matrix has Yama itself."""

import json
import subprocess

from support.live import LiveTest, main, truths, weight

SCRIPT = """
import time
def spin():
    end = time.process_time() + 0.3
    while time.process_time() < end:
        pass
spin()
"""


class OldContainer(LiveTest):
    def inside(self, *arguments):
        prefix = self.compile("sandbox/old_container.c")
        done = subprocess.run([prefix, *self.command_for(arguments)], capture_output=True,
                              **self.options_for(as_user=True))
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def test_stacks_are_whole_without_process_vm_readv(self):
        path = self.fresh_path()
        done = self.inside("record", "-o", path, "--", self.compile("sandbox/turns.c"), 3, "deep")
        self.assertEqual(truths(done.stdout)["failures"], 0)
        stacks, waits = self.folded(path), self.folded(path, "--metric", "wait")
        self.assertGreater(weight(stacks, "heavy"), 0)
        self.assertEqual(weight(stacks, "_start", "main", "heavy"), weight(stacks, "heavy"))
        self.assertGreater(weight(waits, "_start", "main", "nap"), 0)

    def test_python_has_its_frames(self):
        path = self.fresh_path()
        self.inside("record", "-o", path, "--", "/usr/bin/python3", "-c", SCRIPT)
        self.assertTrue(any(frame.startswith("spin") for stack in self.folded(path) for frame in stack))

    def test_doctor_says_so(self):
        rows = json.loads(self.inside("doctor", "--format", "json").stdout)["rows"]
        works = {row["name"] for row in rows if row["works"]}
        self.assertLessEqual({"ptrace", "memory"}, works)
        self.assertFalse({"perf", "rate", "descriptors"} & works)


class HiddenProcess(LiveTest):
    def test_long_waits_are_not_called_too_short(self):
        self.need_perf_events()
        path = self.fresh_path()
        done = self.dwell("-o", path, "--", self.compile("sandbox/turns.c"), 3, "hidden", as_user=True)
        said = " ".join((done.stdout + done.stderr).split())
        self.assertIn("have no stacks, because the process is another user's, or has changed", said)
        self.assertNotIn("too short to be looked at", said)
        waited = sum(self.folded(path, "--metric", "wait").values())
        self.assertGreater(waited, 0.9 * 3 * 100e3)


main()
