"""What tests need to build real programs, run dwell on them, and judge what it says."""

import contextlib
import json
import math
import os
import pwd
import re
import shutil
import sqlite3
import subprocess
import tempfile
import unittest
from pathlib import Path

from support.runner import main  # for the suites, which end by calling it

SOURCE = Path(os.environ.get("DWELL_SOURCE", Path(__file__).resolve().parents[2]))
BUILD = Path(os.environ.get("DWELL_BUILD", SOURCE / "build"))
PROGRAMS = SOURCE / "tests" / "programs"
# In the guest of `make test-arm`, whose kernel refuses perf events to all but root.
EMULATED = "DWELL_EMULATED_GUEST" in os.environ
SANITIZED = "DWELL_SANITIZED" in os.environ
# A sanitizer's report on dwell itself, and not on a program of the tests.
SANITIZER_REPORT = r"runtime error:|#\d+ .* \S*\bsrc/(?!\S*tests/)\S+\.c:\d"


def truths(output, required=True):
    """The `truth NAME VALUE` lines that a workload measured about itself."""
    lines = re.findall(r"^truth (\S+) (\S+)$", output, re.M)
    assert lines or not required, f"the workload printed no truth: {output!r}"
    return {name: float(value) for name, value in lines}


def weight(stacks, *frames):
    """The weight of the folded stacks that hold these frames in this order, gaps allowed."""

    def holds(stack):
        rest = iter(stack)
        return all(frame in rest for frame in frames)

    return sum(amount for stack, amount in stacks.items() if holds(stack))


class LiveTest(unittest.TestCase):
    """Each class gets a scratch folder, and a copy of dwell that any user can run."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="dwell-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.folder.chmod(0o777)
        installed = cls.folder / "dwell-bin"
        installed.mkdir()
        for file in [BUILD / "dwell", *BUILD.glob("*.so*"), *BUILD.glob("*.wasm")]:
            shutil.copy(file, installed)
        for folder in BUILD.glob("lib*/"):
            shutil.copytree(folder, installed / folder.name)
        cls.program = installed / "dwell"

    def need(self, *programs):
        for program in programs:
            if not shutil.which(program):
                self.skipTest(f"{program} is not installed")

    def need_perf_events(self):
        probe = self.compile("recording/perf_allowed.c")
        if subprocess.run([probe], **self.options_for(as_user=True)).returncode:
            self.skipTest("perf events are refused to ordinary users here")

    @classmethod
    def compile(cls, source, *flags, compiler="cc", name=None):
        """Builds tests/programs/SOURCE, once for each set of arguments."""
        name = name or re.sub(r"\W+", "_", " ".join([Path(source).stem, compiler, *flags]))[:100]
        output = cls.folder / name
        if not output.exists():
            subprocess.run(
                [compiler, "-O2", "-g", "-pthread", f"-I{PROGRAMS}", f"-I{SOURCE}/include",
                 PROGRAMS / source, *flags, "-o", output],
                check=True, cwd=cls.folder)
        return output

    @classmethod
    def options_for(cls, as_user=False, env=None):
        """Arguments for subprocess. `as_user` gives up root, where the tests have it."""
        options = {"cwd": cls.folder, "env": {**os.environ, **(env or {})}, "text": True}
        if as_user and os.geteuid() == 0 and not EMULATED:
            nobody = pwd.getpwnam("nobody")
            options.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
            options["env"]["HOME"] = str(cls.folder)
        return options

    @classmethod
    def command_for(cls, arguments, no_perf=False):
        prefix = [cls.compile("workloads/no_perf.c")] if no_perf else []
        return [str(word) for word in [*prefix, cls.program, *arguments]]

    def dwell(self, *arguments, status=0, as_user=False, no_perf=False, env=None, input=""):
        """Runs dwell and checks its exit status, unless that is None."""
        done = subprocess.run(self.command_for(arguments, no_perf), capture_output=True,
                              input=input, timeout=180, **self.options_for(as_user, env))
        if SANITIZED and re.search(SANITIZER_REPORT, done.stderr):
            self.fail(done.stderr)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr)
        return done

    def fresh_path(self, suffix=".dwell"):
        self.paths_made = getattr(self, "paths_made", 0) + 1
        return self.folder / f"{self._testMethodName}-{self.paths_made}{suffix}"

    def record(self, *command, options=(), **how):
        """Returns the recording's path and the finished process."""
        path = self.fresh_path()
        return path, self.dwell("record", "-o", path, *options, "--", *command, **how)

    def report(self, path, *options):
        return json.loads(self.dwell("report", "--format", "json", *options, path).stdout)

    def folded(self, path, *options):
        """Maps each stack, a tuple of frames from the root, to its weight."""
        stacks = {}
        for line in self.dwell("export", "--format", "folded", *options, path).stdout.splitlines():
            frames, amount = line.rsplit(" ", 1)
            stacks[tuple(frames.split(";"))] = float(amount)
        return stacks

    def effective_samples(self, path):
        """The number of equal samples that would tell as much as the recording's unequal ones.
        A sample by ptrace weighs more the longer the machine kept the tracer from taking it."""
        database = self.fresh_path(".sqlite")
        self.dwell("export", "--format", "sqlite", "-o", database, path)
        with contextlib.closing(sqlite3.connect(database)) as tables:
            return tables.execute("""SELECT total(weight) * total(weight) / total(1.0 * weight * weight)
                                     FROM samples WHERE metric = 'cpu' AND observations""").fetchone()[0]

    def assert_share(self, part, whole, expected, samples, slack=0.01):
        """Within five standard deviations, which chance exceeds less than once in a million."""
        bound = 5 * math.sqrt(expected * (1 - expected) / samples) + slack
        self.assertAlmostEqual(part / whole, expected, delta=bound)
