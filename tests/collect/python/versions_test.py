"""Each version and kind of build. scripts/install-pythons gives those that DWELL_PYTHONS lists."""

import json
import os
import subprocess

from collect.python.scenes import DEBIAN, ScenesTest, py, script_frames
from support.live import SOURCE, main, weight

DESCRIBE = """
import json, sys, sysconfig
print(json.dumps({**sysconfig.get_config_vars(), "minor": sys.version_info.minor, "path": sys.executable}))
"""


def describe(python):
    return json.loads(subprocess.check_output([python, "-c", DESCRIBE]))


class Versions(ScenesTest):
    def pythons(self, variable="DWELL_PYTHONS"):
        if not os.environ.get(variable):
            self.skipTest(f"{variable} is not set; see scripts/install-pythons")
        return [describe(path) for path in os.environ[variable].split(":")]

    def debian_with_headers(self):
        python = describe(DEBIAN)
        if not os.path.exists(f"{python['INCLUDEPY']}/Python.h"):
            self.skipTest("libpython3-dev is not installed")
        return python

    def test_each_layout_is_that_of_the_headers(self):
        pythons = [self.debian_with_headers(), *self.pythons()]
        self.assertEqual({python["minor"] for python in pythons}, {10, 11, 12, 13, 14})
        for number, python in enumerate(pythons):
            headers = python["INCLUDEPY"]
            check = self.compile("python/layout.c", "-O0", f"-I{SOURCE}/src", f"-I{headers}",
                                 f"-I{headers}/internal", name=f"layout-{number}")
            self.assertRegex(subprocess.check_output([check], text=True), r"^\d\d compared\n$", headers)

    def test_each_version_plays_the_scenes(self):
        for python in self.pythons():
            with self.subTest(python["path"]):
                self.check_scenes(python["path"], "auto" if python["minor"] % 2 else "ptrace")
                self.check_agent(python["path"])

    def test_another_version_gets_native_stacks_and_the_reason(self):
        for python in self.pythons("DWELL_UNREADABLE_PYTHONS"):
            path, _ = self.record(python["path"], self.script, "started")
            stacks = self.folded(path)
            self.assertTrue(weight(stacks, "_PyEval_EvalFrameDefault"))
            self.assertFalse(any(map(script_frames, stacks)))
            warning, = [text for text in self.report(path)["warnings"] if "Python" in text]
            self.assertIn(f"it is Python 3.{python['minor']}, and dwell reads", warning)
            self.assertIn("free-threaded" if python.get("Py_GIL_DISABLED") else "3.10 to 3.14", warning)

    def host(self, python, *linking):
        return self.compile("python/host.c", f"-I{python['INCLUDEPY']}", *linking)

    def test_a_host_keeps_its_own_frames(self):
        python = self.debian_with_headers()
        static = ["-no-pie", f"{python['LIBPL']}/{python['LIBRARY']}", "-lm", "-lz", "-lexpat"]
        for linking in [f"-lpython{python['VERSION']}"], static:
            stacks = self.folded(self.record(self.host(python, *linking))[0])
            self.assertIn(("main", "run_script", *py("<module>", "plugin"), "host_work"),
                          {stack[-5:] for stack in stacks})

        stacks = self.folded(self.record(self.host(python, "-s", *static))[0])
        self.assertIn(("<module>", "plugin"), set(map(script_frames, stacks)))


main()
