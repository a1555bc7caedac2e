"""The program's output, descriptors, signals and exit status stay as they were."""

import os
import signal
import subprocess

from support.server import ServerTest
from support.live import main

INHERITED = "ls /proc/$$/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -a; umask; cat"


class Harmless(ServerTest):
    def test_exit_statuses(self):
        self.record("sh", "-c", "exit 42", status=42)
        self.record("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
        self.assertIn("No such file", self.record("./missing", status=127)[1].stderr)
        self.assertIn("Permission denied", self.record("/etc/passwd", status=126)[1].stderr)
        self.assertIn("--frequency", self.record("true", options=["-F", "x"], status=125)[1].stderr)

    def test_the_program_inherits_what_it_would_alone(self):
        alone = subprocess.run(["sh", "-c", INHERITED], input="text", capture_output=True,
                               **self.options_for())
        self.assertEqual(self.dwell("--", "sh", "-c", INHERITED, input="text").stdout, alone.stdout)

    def test_an_interrupt_leaves_a_whole_recording(self):
        for number, send in ((signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)):
            path, recorder = self.start_recorded(
                start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            self.work(recorder, 1, 200)
            send(recorder.pid, number)
            self.assertEqual(recorder.wait(60), -number)
            self.assert_milliseconds(path, first=200)
            self.assert_cut_short(path, False)

    def test_the_file_is_private_and_the_last_one_is_kept(self):
        path = self.fresh_path()
        path.write_text("earlier")
        self.dwell("record", "-o", path, "--", "./missing", status=127)
        self.assertEqual(path.read_text(), "earlier")
        self.dwell("record", "-o", path, "--", "true")
        self.assertEqual(path.stat().st_mode & 0o777, 0o600)
        self.assertEqual(path.with_suffix(".dwell.old").read_text(), "earlier")


main()
