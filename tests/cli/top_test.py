"""`dwell top` into a pipe, and on a bare pseudo-terminal: what it does to terminal and program."""

import itertools
import json
import os
import platform
import pty
import re
import select
import signal
import subprocess
import termios
import time

from harm import orphanage
from support.live import LiveTest, main

PATIENCE = 30  # seconds
ENTER_SCREEN, LEAVE_SCREEN = b"\x1b[?1049h", b"\x1b[?1049l"


class Top(LiveTest):
    def setUp(self):
        orphanage.adopt_orphans()
        self.addCleanup(orphanage.kill_all)
        self.watched = self.compile("recording/watched.c", name="watched")

    def start_target(self):
        target = subprocess.Popen([self.watched], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                                  **self.options_for(as_user=True))
        self.addCleanup(target.communicate, "end\n")
        return target


class Pipe(Top):
    def test_each_second_has_a_table_of_its_own_and_the_readers_end_is_dwells(self):
        for source in ("perf", "ptrace"):
            with self.subTest(source):
                if source == "perf":
                    self.need_perf_events()
                target = self.start_target()
                with subprocess.Popen(self.command_for(["top", "--source", source, "-p", target.pid]),
                                      stdout=subprocess.PIPE, **self.options_for(as_user=True)) as top:
                    def next_table():
                        lines = []
                        while not lines or "Thread " not in lines[-1] or "TID" not in lines[-1]:
                            lines.append(top.stdout.readline())
                            self.assertTrue(lines[-1])
                        return "".join(lines) + top.stdout.readline()

                    table = next_table()
                    self.assertRegex(table, r"Function.*\n.* early_work")
                    self.assertRegex(table, r"Waited.*\n(.*\n)*.* main")
                    self.assertIn("?]0;evil??2J", table)
                    print("late", file=target.stdin, flush=True)
                    self.assertTrue(any("late_work" in table and "early_work" not in table
                                        for table in iter(next_table, None)))
                    top.stdout.close()
                    self.assertEqual(top.wait(PATIENCE), 0)
                self.assertIsNone(target.poll())

    def test_json_and_a_duration(self):
        output = self.dwell("top", "--format", "json", "--duration", 1.5, "-p", self.start_target().pid).stdout
        tables = json.loads("[" + re.sub(r"\}\s*\n\{", "},{", output) + "]")
        self.assertIn(len(tables), (1, 2))
        self.assertEqual(tables[-1]["rows"][0]["name"], "early_work")
        self.assertEqual(tables[-1]["summary"]["wall_us"], 1e6)

    def test_a_program_keeps_its_input_output_and_status(self):
        done = self.dwell("top", "--", self.watched, input="end\n", status=7)
        self.assertIn("terminals: 000", done.stdout)
        self.assertIn("heard end\n", done.stdout)
        self.assertEqual(list(self.folder.glob("*.dwell")), [])

    def test_the_verdict_does_not_wait_for_the_end_to_read_debug_information(self):
        if platform.machine() != "x86_64":
            self.skipTest("only x86-64 code is emulated")
        slow = self.compile("recording/watched.c", "-O0")
        with subprocess.Popen(self.command_for(["top", "--", slow]),
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, **self.options_for()) as top:
            lines = itertools.islice(top.stdout, 400)  # of about 20 seconds
            is_said = any("compiled with -O0" in line for line in lines)
            top.communicate("end\n")
        self.assertTrue(is_said)

    def test_dwell_control(self):
        path = self.fresh_path()
        with subprocess.Popen(self.command_for(["top", "-o", path, "-p", self.start_target().pid]),
                              stdout=subprocess.PIPE, **self.options_for()) as top:
            top.stdout.readline()
            snapshot = self.dwell("control", "snapshot", top.pid).stdout.strip()
            self.assertEqual(self.dwell("control", "finish", top.pid).stdout, "")
            top.communicate()
        self.assertIn("early_work", [row["name"] for row in self.report(snapshot)["rows"]])
        os.unlink(snapshot)

    def test_bad_targets(self):
        self.assertIn("nothing to record", self.dwell("top", status=125).stderr)
        self.assertIn("cannot run", self.dwell("top", "--", "./missing", status=127).stderr)


class BareTerminal(Top):
    def start(self, *arguments, kind="xterm"):
        self.seen = bytearray()
        (self.folder / "written").unlink(missing_ok=True)
        self.terminal, self.slave = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        self.addCleanup(os.close, self.slave)
        self.modes = termios.tcgetattr(self.slave)
        self.top = subprocess.Popen(
            ["env", "--default-signal", "setsid", "--ctty", *self.command_for(["top", *arguments])],
            stdin=self.slave, stdout=self.slave, stderr=self.slave,
            **self.options_for(as_user=True, env={"TERM": kind, "LC_ALL": "C.UTF-8"}))
        self.addCleanup(self.top.wait)
        self.addCleanup(self.top.kill)

    def read_until(self, is_done):
        deadline = time.monotonic() + PATIENCE
        while not is_done():
            if time.monotonic() > deadline:
                self.fail(self.seen[-2000:])
            if select.select([self.terminal], [], [], 0.02)[0]:
                self.seen += os.read(self.terminal, 1 << 20)

    def expect(self, text):
        self.read_until(lambda: text in self.seen)

    def expect_end(self, status):
        self.read_until(lambda: self.top.poll() is not None and not select.select([self.terminal], [], [], 0)[0])
        self.assertEqual(self.top.returncode, status, self.seen[-2000:])
        self.assertEqual(termios.tcgetattr(self.slave), self.modes)
        self.assertEqual(self.seen.count(ENTER_SCREEN), self.seen.count(LEAVE_SCREEN))
        return self.seen.rpartition(LEAVE_SCREEN)[2]

    def test_every_way_out_restores_the_terminal_and_leaves_the_target_running(self):
        target = self.start_target()
        for leave in (lambda: os.write(self.terminal, b"q"), lambda: os.write(self.terminal, b"\x03"),
                      lambda: self.top.terminate()):
            self.start("-p", target.pid)
            self.expect(b"quit")
            self.assertNotEqual(termios.tcgetattr(self.slave), self.modes)
            leave()
            self.assertNotIn(b"samples", self.expect_end(0))
            self.assertIsNone(target.poll())

    def test_a_program_has_a_terminal_and_its_output_follows_the_view(self):
        self.start("--", self.watched)
        self.expect(b"early_work")
        self.expect(b"?]0;evil??2J")
        self.assertNotIn(b"\x1b]0;", self.seen)
        os.write(self.terminal, b"9\nend\n")
        after = self.expect_end(7)
        self.assertIn(b"terminals: 111 \x1b]0;own title\a\r\nheard end\r\n", after)
        self.assertIn(b"early_work", after)
        self.assertNotIn(b"\x1b]0;evil", self.seen)

    def test_ctrl_c_is_the_programs_and_q_gives_it_the_keyboard(self):
        self.start("--", self.watched, 0)
        self.read_until((self.folder / "written").exists)
        os.write(self.terminal, b"\x03")
        self.assertIn(b"terminals: 111", self.expect_end(-signal.SIGINT))
        self.start("--", self.watched)
        self.expect(b"quit")
        os.write(self.terminal, b"q")
        self.expect(b"runs on")
        os.write(self.terminal, b"end\n")
        self.assertIn(b"heard end", self.expect_end(7))

    def test_output_outlives_a_killed_dwell(self):
        self.start("--", "sh", "-c", "trap : HUP; echo one; touch written; until [ -e go ]; do sleep 0.05; done; echo two")
        self.expect(b"quit")
        self.read_until((self.folder / "written").exists)
        self.top.kill()
        self.seen.clear()
        self.read_until(lambda: b"one" in self.seen.partition(LEAVE_SCREEN)[2])
        (self.folder / "go").touch()
        self.expect(b"two")

    def test_a_stopped_terminal_holds_neither_the_program_nor_sigterm(self):
        self.start("--", "sh", "-c", f"until [ -e write ]; do sleep 0.05; done; exec {self.watched} {1 << 20}")
        self.expect(b"quit")
        termios.tcflow(self.slave, termios.TCOOFF)
        os.write(self.terminal, b"?")
        (self.folder / "write").touch()
        self.read_until((self.folder / "written").exists)
        self.top.terminate()
        self.assertEqual(self.top.wait(PATIENCE), -signal.SIGTERM)
        self.assertEqual(termios.tcgetattr(self.slave), self.modes)
        termios.tcflow(self.slave, termios.TCOON)
        self.read_until(lambda: b"%063d\r\nterminals: 111" % 64 in self.seen[-1000:])

    def test_more_output_than_is_held_arrives_whole(self):
        size = 9 << 20
        self.start("--", "sh", "-c", f"echo end | {self.watched} {size}")
        self.expect_end(7)
        normal = re.sub(rb"(?s)\x1b\[\?1049h.*?\x1b\[\?1049l.*?\x1b>", b"", self.seen)
        digits = normal.partition(b"terminals")[0].replace(b"\r\n", b"")
        expected = b"".join(b"%063d" % left for left in range(size, 0, -64))
        self.assertEqual(digits.translate(None, b"0123456789")[:200], b"")
        self.assertTrue(digits == expected)

    def test_a_terminal_that_cannot_be_drawn_on_gets_tables(self):
        self.start("--", "true", kind="dumb")
        self.assertRegex(bytes(self.expect_end(0)), rb"(?s)printed each second instead.* samples?")


main()
