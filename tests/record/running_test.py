"""Attaching, cgroups, pauses and the flight recorder."""

import os
import signal
import subprocess
import time
from pathlib import Path

from support.server import ServerTest
from support.live import main, weight


class Running(ServerTest):
    def test_attach_and_leave_with_either_source(self):
        self.need_perf_events()
        server = self.start_server(as_user=True)
        for source in ("perf", "ptrace"):
            self.work(server, 1, 20)
            path, recorder = self.attach("-p", server.pid, "--source", source, as_user=True)
            self.work(server, 2, 300)
            recorder.terminate()
            self.end(recorder, 0)
            self.assert_milliseconds(path, first=0, second=300)
        self.work(server, 3, 1)
        self.end(server)

    def test_attach_into_another_mount_namespace(self):
        if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
            self.skipTest("mount namespaces are not allowed here")
        private = self.fresh_path(".d")
        private.mkdir()
        script = f'mount -t tmpfs none {private} && cp "$0" {private}/app && exec {private}/app'
        for source in ("auto", "ptrace"):
            server = self.start_server("unshare", "-m", "sh", "-c", script)
            path, recorder = self.attach("-p", server.pid, "--source", source)
            self.work(server, 1, 200)
            self.end(server)
            self.end(recorder, 0)
            self.assert_milliseconds(path, first=200)

    def test_duration_ends_the_recording_and_not_the_program(self):
        server, path = self.start_server(), self.fresh_path()
        self.dwell("record", "-o", path, "-p", server.pid, "--duration", 0.2)
        self.assertGreaterEqual(self.report(path)["summary"]["wall_us"], 200_000)
        self.work(server, 1, 1)

    def own_cgroup(self):
        mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
        roots = sorted((kind, folder) for _, folder, kind, flags, *_ in mounts
                       if kind == "cgroup2" or (kind == "cgroup" and "perf_event" in flags))
        if not roots or not os.access(roots[0][1], os.W_OK):
            self.skipTest("no cgroup can be made here")
        cgroup = Path(roots[0][1]) / self.folder.name
        cgroup.mkdir()
        self.addCleanup(cgroup.rmdir)
        return cgroup

    def test_a_cgroup_holds_its_members_and_no_others(self):
        self.need_perf_events()
        cgroup = self.own_cgroup()
        inside, outside = self.start_server(), self.start_server()
        (cgroup / "cgroup.procs").write_text(str(inside.pid))
        path, recorder = self.attach("--cgroup", cgroup)
        self.work(inside, 1, 300)
        self.work(outside, 2, 100)
        self.dwell("control", "finish", recorder.pid)
        self.assert_milliseconds(path, first=300, second=0)
        self.assertAlmostEqual(self.report(path)["summary"]["cpu_us"], 300_000, delta=90_000)

    def test_a_cgroups_recording_ends_when_another_takes_its_name(self):
        self.need_perf_events()
        cgroup = self.own_cgroup()
        path, recorder = self.attach("--cgroup", cgroup)
        cgroup.rmdir()
        cgroup.mkdir()
        self.end(recorder, 0)
        self.assert_cut_short(path, False)

    def test_start_and_stop_by_command_and_by_signal(self):
        path, recorder = self.start_recorded("--paused", as_user=True)
        for steer in (lambda word, _: self.dwell("control", word, recorder.pid),
                      lambda _, number: recorder.send_signal(number)):
            self.work(recorder, 1, 50)
            steer("start", signal.SIGUSR1)
            # The recorder answers only after it has read its signals.
            self.dwell("control", "snapshot", recorder.pid)
            self.work(recorder, 2, 150)
            steer("stop", signal.SIGUSR2)
            self.dwell("control", "snapshot", recorder.pid)
        self.work(recorder, 3, 50)
        self.end(recorder)
        self.assert_milliseconds(path, first=0, second=300, third=0)

    def test_control_refuses_what_is_not_a_recorder(self):
        done = self.dwell("control", "start", self.start_server().pid, status=2)
        self.assertIn("is not a dwell that is recording", done.stderr)

    def test_the_flight_recorder_forgets_and_snapshots(self):
        path, recorder = self.start_recorded("--keep-last", 2)
        self.work(recorder, 1, 100)
        time.sleep(2.2)
        self.work(recorder, 2, 100)
        snapshot = self.dwell("control", "snapshot", recorder.pid).stdout.strip()
        self.work(recorder, 3, 100)
        self.end(recorder)
        self.assert_milliseconds(snapshot, first=0, second=100, third=0)
        self.assert_milliseconds(path, first=0, third=100)
        self.assertEqual(self.report(path)["summary"]["wall_us"], 2_000_000)

    def test_stacks_stay_whole_when_the_recorder_drops_old_ones(self):
        self.need_perf_events()
        for options in ([], ["--keep-last", 0.2]):
            path, _ = self.record(self.compile("recording/maze.c"), 1500, options=["-F", 5000, *options])
            stacks = self.folded(path, "--metric", "wall", "--hide", "^turn$")
            self.assertGreater(weight(stacks, "main", "goal"), 0.9 * weight(stacks, "goal"))
            self.assertGreater(weight(stacks, "linger"), 0.3 * self.report(path)["summary"]["wall_us"])


main()
