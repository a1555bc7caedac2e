"""Drives tests/programs/recording/obey.c, and the recorders that watch it."""

import subprocess
import time
from pathlib import Path

from support.live import LiveTest, weight


def recorder_of(dwell):
    """The pid of the process that records for this dwell."""
    children = Path(f"/proc/{dwell.pid}/task/{dwell.pid}/children").read_text().split()
    return next(int(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text() == "recorder\n")


class ServerTest(LiveTest):
    def start(self, command, as_user=False, **options):
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, **self.options_for(as_user), **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start_server(self, *prefix, **how):
        """Returns the process that was started. `server_pid` is that of the program itself."""
        process = self.start([*prefix, self.compile("recording/obey.c")], **how)
        process.server_pid = int(process.stdout.readline())
        return process

    def start_recorded(self, *options, **how):
        path = self.fresh_path()
        return path, self.start_server(*self.command_for(["record", "-o", path, *options, "--"]),
                                       **how)

    def attach(self, *options, **how):
        """Returns once the recorder has written its file."""
        path = self.fresh_path()
        recorder = self.start(self.command_for(["record", "-o", path, *options]), **how)
        while not path.exists():
            if recorder.poll() is not None:
                self.fail(recorder.stderr.read())
            time.sleep(0.01)
        return path, recorder

    def work(self, server, function, milliseconds):
        print(function, milliseconds, file=server.stdin, flush=True)
        self.assertEqual(server.stdout.readline(), "done\n")

    def end(self, process, status=7):
        errors = process.communicate(timeout=60)[1]
        self.assertEqual(process.returncode, status, errors)

    def assert_milliseconds(self, path, **expected):
        stacks = self.folded(path)
        for function, milliseconds in expected.items():
            self.assertAlmostEqual(weight(stacks, "serve", function) / 1000, milliseconds,
                                   delta=milliseconds * 0.4, msg=function)

    def assert_cut_short(self, path, expected=True):
        self.assertEqual("cut short" in " ".join(self.report(path)["warnings"]), expected)
