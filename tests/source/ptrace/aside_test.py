"""dwell steps aside for a process that has to be untraced."""

import os
import re
import shutil
import subprocess

from support import live

PTRACE = ["--source", "ptrace"]


class Aside(live.LiveTest):
    def alone(self, *command, env=None):
        return subprocess.run(command, capture_output=True, **self.options_for(True, env))

    def assert_as_alone(self, *command, env=None):
        alone = self.alone(*command, env=env)
        path, done = self.record(*command, options=PTRACE, as_user=True, env=env,
                                 status=alone.returncode)
        self.assertEqual(done.stdout, alone.stdout)
        return path, done

    def check_leaks(self, program, env=None):
        path, done = self.assert_as_alone(program, env=env)
        self.assertEqual(done.returncode, 0)
        self.assertGreater(live.weight(self.folded(path), "main", "work"), 0)
        _, done = self.assert_as_alone(program, "leak", env=env)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("Direct leak of 123 byte(s)", done.stderr)

    def test_leaks_are_checked(self):
        for flags in ["-fsanitize=leak"], ["-fsanitize=address", "-static-libasan"]:
            with self.subTest(flags):
                self.check_leaks(self.compile("ptrace/leaks.c", *flags))

    def test_leaks_are_checked_by_a_preloaded_library(self):
        library = subprocess.check_output(["cc", "-print-file-name=liblsan.so"], text=True).strip()
        done = self.assert_as_alone("env", f"LD_PRELOAD={library}", self.compile("ptrace/leaks.c"))[1]
        self.assertEqual(done.returncode, 0)

    def test_stops_at_calls_are_no_waits_in_them(self):
        program = self.compile("ptrace/small_calls.c", "-fsanitize=leak")
        path, _ = self.record(program, options=PTRACE)
        # A thread that is just being woken from a stop still looks blocked for a moment.
        waits = self.report(path, "--view", "waits")["rows"]
        in_writes = sum(row["wait_us"] for row in waits if row["object"] == "/dev/null")
        self.assertLess(in_writes, 0.25 * sum(row["wait_us"] for row in waits))

    def test_the_agent_is_not_taken_for_a_leak_checker(self):
        _, done = self.record(self.compile("ptrace/small_calls.c"), options=[*PTRACE, "--locks"])
        self.assertLess(live.truths(done.stdout)["switches"], 10000)

    def test_strace_traces_its_child(self):
        self.need("strace")
        _, done = self.assert_as_alone("strace", "-e", "write", "echo", "word")
        self.assertRegex(done.stderr, re.escape('write(1, "word\\n", 5)') + " += 5")

    def privileged(self, mode, *flags):
        if os.geteuid() != 0 or live.EMULATED or os.statvfs(self.folder).f_flag & os.ST_NOSUID:
            self.skipTest("making a setuid file for another user needs root, and no nosuid mount")
        program = self.folder / re.sub(r"\W", "", f"rights{mode:o}{flags}")
        shutil.copy(self.compile("ptrace/rights.c", *flags), program)
        program.chmod(mode)
        return program

    def test_setuid_and_setgid_files_keep_their_rights(self):
        env = {"GIVEN": "kept", "PATH": f"{self.folder}:{os.environ['PATH']}"}
        for mode, *flags in [0o4755], [0o2755], [0o4755, "-static"], [0o4111]:
            program = self.privileged(mode, *flags)
            for command in [program, "a b", ""], ["sh", "-c", f"./{program.name} a; exit $?"]:
                with self.subTest(mode=oct(mode), command=command):
                    path, done = self.assert_as_alone(*command, env=env)
                    self.assertIn("user 0" if mode & 0o4000 else "group 0", done.stdout)
                    self.assertIn("was not sampled", str(self.report(path)["warnings"]))


live.main()
