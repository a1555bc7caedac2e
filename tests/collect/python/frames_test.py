"""Python's frames in real recordings, with Debian's python3."""

import subprocess

from collect.python.scenes import DEBIAN, ScenesTest, py
from support.live import main, weight


class Frames(ScenesTest):
    def test_by_perf(self):
        self.need_perf_events()
        self.check_scenes(DEBIAN, "perf", as_user=True)

    def test_by_ptrace(self):
        self.check_scenes(DEBIAN, "ptrace", as_user=True)

    def test_the_agent_reads_frames_and_leaves_the_gil_alone(self):
        self.check_agent(DEBIAN)

    def test_a_native_child_is_sampled_after_the_script_has_had_the_tracer_alone(self):
        self.need_perf_events()
        script = ("import os, time\n"
                  "while time.process_time() < 0.3: pass\n"
                  "os.system('i=0; while [ $i -lt 500000 ]; do i=$((i + 1)); done')\n"
                  "print(os.times().children_user)")
        path, done = self.record(DEBIAN, "-c", script, options=["--source", "perf"])
        samples = self.report(path, "--process", "^sh$")["summary"]["samples"]
        self.assertGreater(samples, 0.6 * 1000 * float(done.stdout))

    def test_a_running_process_shows_its_work_and_a_wait_that_began_before(self):
        with subprocess.Popen([DEBIAN, self.script, "service"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as service:
            service.stdout.readline()
            for source in "auto", "ptrace":
                path = self.fresh_path()
                self.dwell("record", "-o", path, "--source", source, "--duration", "1", "-p", service.pid)
                self.assertTrue(weight(self.folded(path), *py("work_until_killed", "work")))
                self.assertTrue(weight(self.folded(path, "--metric", "wait"), *py("service", "wait_for_input")))
        self.assertEqual(service.returncode, 0)


main()
