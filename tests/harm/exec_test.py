"""An exec waits for the process's other threads to die, and must not wait for dwell."""

import subprocess

from support import live


class Exec(live.LiveTest):
    def test_attaching_during_an_exec(self):
        program = subprocess.Popen([self.compile("harm/reborn.c")], stdin=subprocess.PIPE,
                                   **self.options_for())
        self.addCleanup(program.__exit__, None, None, None)
        self.addCleanup(program.kill)
        for _ in range(25):
            self.dwell("record", "--source", "ptrace", "--no-probe", "-o", self.fresh_path(),
                       "-p", program.pid, "--duration", 0.005)
        program.communicate(timeout=60)
        self.assertEqual(program.returncode, 0)

    def test_stops_for_deep_stacks_during_an_exec(self):
        self.need_perf_events()
        script = f"sleep 1 | {self.compile('harm/reborn.c')} deep"
        path, _ = self.record("sh", "-c", script, options=["--source", "perf", "-F", 5000])
        self.assertGreater(live.weight(self.folded(path), "start_thread", "work_deep"), 0)


live.main()
