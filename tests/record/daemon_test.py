"""What outlives the program is recorded where it is the point of the command, and only there."""

import os
import signal

from support.server import ServerTest
from support.live import main, weight

SOURCES = ("auto", "ptrace")


class Daemons(ServerTest):
    def setUp(self):
        self.daemon = self.compile("recording/daemon.c")

    def start_recording(self, *command, options=()):
        path = self.fresh_path()
        return path, self.start(self.command_for(["record", "-o", path, *options, "--", *command]),
                                as_user=True, process_group=0)

    def assert_served(self, path, milliseconds):
        self.assertAlmostEqual(weight(self.folded(path), "main", "serve", "work") / 1000,
                               milliseconds, delta=milliseconds * 0.4)

    def test_a_child_that_takes_over_is_followed_to_its_end(self):
        for source, how, load in (("auto", "detach", 0), ("ptrace", "detach", 150),
                                  ("auto", "fork", 0), ("ptrace", "fork", 0)):
            path, _ = self.record(self.daemon, how, load, 150, options=["--source", source],
                                  as_user=True)
            self.assert_served(path, 150)
            self.assertNotIn("still running", " ".join(self.report(path)["warnings"]))

    def test_an_idle_daemon_is_followed_until_ctrl_c_which_spares_it(self):
        for source in SOURCES:
            path, job = self.start_recording("sh", "-c", f"{self.daemon} detach 0 0 stay; true",
                                             options=["--source", source])
            pid = int(job.stdout.readline())
            self.assertIn(f"(process {pid})", next(line for line in job.stderr if "has ended" in line))
            for interrupted in (False, True):
                if interrupted:
                    os.killpg(job.pid, signal.SIGINT)
                    self.assertEqual(job.wait(60), 0)
                print(150, file=job.stdin, flush=True)
                self.assertEqual(job.stdout.readline(), "done\n")
            self.assert_served(path, 150)

    def test_what_a_job_leaves_behind_is_named_and_not_waited_for(self):
        for script, options in (("exec 3<&0; cat <&3 &", ()), ("exec 3<&0; setsid cat <&3 &", ()),
                                (f"{self.daemon} detach 200 0 stay; true", ()),
                                (f"{self.daemon} detach 0 0 stay; false", ()),
                                (f"{self.daemon} detach 0 0 stay", ("--repeat", 2))):
            with self.subTest(script):
                path, job = self.start_recording("sh", "-c", script, options=options)
                job.wait(60)
                self.assertIn("still running", " ".join(self.report(path)["warnings"]))


main()
