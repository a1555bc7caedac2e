"""The arguments of processes: recorded, shown in labels, and kept from those who should not see them."""

import subprocess

from support.live import LiveTest, main

SECRET = "hunter2-secret"
NAPS = f"sleep 0.61 & (sleep 0.62; :) & sh -c 'exec sleep 0.63' {SECRET}; wait"


class Arguments(LiveTest):
    def processes(self, path, *options):
        return self.report(path, "--view", "processes", *options)["rows"]

    def everything_in(self, path):
        """All that other tools can be given of a recording."""
        return "".join(self.dwell("export", "--format", format, path).stdout
                       for format in ("firefox", "callgrind", "flamegraph")) + str(self.processes(path))

    def test_each_process_has_those_of_its_last_program(self):
        for source in ("auto", "ptrace"):
            path, _ = self.record("sh", "-c", NAPS, options=["--source", source], as_user=True)
            rows = self.processes(path)
            self.assertEqual(sorted((row["label"], row["command"]) for row in rows if row["name"] == "sleep"),
                             [(f"sleep 0.6{n}",) * 2 for n in (1, 2, 3)])
            self.assertEqual([SECRET in row["command"] for row in rows if row["name"] == "sh"], [True, True])
            self.assertEqual(len(self.processes(path, "--process", "sleep 0.62")), 1)

    def test_a_running_process_has_them(self):
        with subprocess.Popen(["sleep", "60"]) as sleeper:
            self.addCleanup(sleeper.kill)
            path = self.fresh_path()
            self.dwell("record", "-o", path, "-p", sleeper.pid, "--duration", 0.2)
            sleeper.kill()
        self.assertEqual([row["command"] for row in self.processes(path)], ["sleep 60"])

    def test_no_source_leaves_them_out(self):
        command = ["sh", "-c", "sleep 0.05; :", SECRET]
        path, _ = self.record(*command)
        self.assertIn(SECRET, self.everything_in(path))
        self.assertNotIn(SECRET, self.dwell("export", "--no-source", "--format", "firefox", path).stdout)
        merged = self.fresh_path()
        self.dwell("merge", "--no-source", "-o", merged, path)
        for withheld in (merged, self.record(*command, options=["--no-source"])[0]):
            self.assertNotIn(SECRET, self.everything_in(withheld))
            self.assertEqual({row["command"] for row in self.processes(withheld)}, {None})

    def test_a_file_that_holds_them_is_as_private_as_the_recording(self):
        path, _ = self.record("sleep", 0.05)
        for command in (["view", "--no-open", "-o"], ["export", "--format", "firefox", "-o"],
                        ["report", "--view", "processes", "--format", "csv", "--report"]):
            output = self.fresh_path(".out")
            output.touch()
            output.chmod(0o644)
            self.dwell(*command, output, path)
            self.assertEqual(output.stat().st_mode & 0o777, 0o600)


main()
