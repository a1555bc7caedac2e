"""The files that commands write: who may read them, when their paths are checked, what a failure
leaves, and that no name in them can steer a terminal."""

import os
import struct

from support import live

HOSTILE = "a\x9b2Jb\x7f\u202ec\x1b"


class Outputs(live.LiveTest):
    def setUp(self):
        self.addCleanup(os.umask, os.umask(0o022))
        self.stacks = self.fresh_path(".folded")
        self.stacks.write_text("main;work 5\n")

    def writers(self, path):
        return [["view", "--no-open", "-o", path], ["export", "--format", "sqlite", "-o", path],
                ["export", "-o", path], ["report", "--report", path]]

    def test_a_rewritten_file_keeps_its_mode(self):
        path = self.fresh_path(".out")
        path.touch()
        for command in self.writers(path):
            for mode in (0o600, 0o664):
                path.chmod(mode)
                self.dwell(*command, self.stacks)
                self.assertEqual(path.stat().st_mode & 0o777, mode, command)
        path.chmod(0o640)
        self.dwell("stat", "--report", path, "--", "true")
        self.assertEqual(path.stat().st_mode & 0o777, 0o640)

    def test_a_rewritten_file_keeps_its_access_list(self):
        path = self.fresh_path(".out")
        path.touch()
        owner, user, group, mask, others = 1, 2, 4, 16, 32
        entries = [(owner, 6, -1), (user, 4, 12345), (group, 0, -1), (mask, 4, -1), (others, 0, -1)]
        rights = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
        try:
            os.setxattr(path, "system.posix_acl_access", rights)
        except OSError:
            self.skipTest("this file system has no access lists")
        self.dwell("export", "-o", path, self.stacks)
        self.assertEqual(os.getxattr(path, "system.posix_acl_access"), rights)

    def test_a_new_page_or_export_is_as_private_as_its_profile(self):
        path = self.fresh_path(".out")
        for command in self.writers(path)[:3]:
            for mode in (0o600, 0o644):
                self.stacks.chmod(mode)
                self.dwell(*command, self.stacks)
                self.assertEqual(path.stat().st_mode & 0o777, mode, command)
                path.unlink()

    def runners(self, program):
        return [(["record"], ["--", *program.split()], 125), (["count"], ["--", *program.split()], 125),
                (["stat"], ["--", *program.split()], 125), (["compare"], [program, program], 2),
                (["sweep", "--threads", "1,2"], ["--", *program.split()], 2)]

    def test_a_bad_path_is_refused_before_the_program_runs(self):
        witness = self.fresh_path(".ran")
        for command, program, status in self.runners(f"touch {witness}"):
            faults = [["--report", "nodir/x"], ["--report", ""], ["--report", "."]]
            if command != ["stat"]:
                faults += [["-o", ""], ["-o", "nodir/x/y"], ["-o", "x", "--report", "x"]]
            for options in faults:
                self.assertRegex(self.dwell(*command, *options, *program, status=status).stderr,
                                 "cannot (write|make)|needs a name|would overwrite")
                self.assertFalse(witness.exists(), [command, options])
        self.assertIn("cannot write in", self.dwell("compare", "-o", self.stacks, "true", "true",
                                                    status=2).stderr)

    def test_a_failed_run_leaves_no_earlier_report(self):
        path = self.fresh_path(".md")
        for command, program, _ in [*self.runners("./absent"), (["diff"], ["absent", "absent"], 2)]:
            path.write_text("passed")
            done = self.dwell(*command, "--report", path, *program, status=None)
            self.assertNotEqual(done.returncode, 0)
            self.assertFalse(path.exists(), command)
        self.dwell("diff", "--report", self.stacks, self.stacks, self.stacks, status=2)
        self.assertEqual(self.stacks.read_text(), "main;work 5\n")

    def test_no_control_character_gets_out(self):
        self.stacks.write_bytes(f"main;{HOSTILE}".encode() + b"\x9b 50000\n")
        commands = [["report", "--view", view, "--format", format]
                    for view in ("functions", "tree", "summary")
                    for format in ("text", "json", "csv", "markdown")]
        commands += [["export", "--format", format]
                     for format in ("folded", "callgrind", "speedscope", "dot", "flamegraph")]
        commands += [["pprof", "--text"], ["report", "--focus", HOSTILE + "("]]
        for command in commands:
            with self.subTest(command):
                done = self.dwell(*command, self.stacks, status=None, env={"LC_ALL": "C.UTF-8"})
                self.assertIn("2Jb", done.stdout + done.stderr)
                self.assertNotRegex(done.stdout + done.stderr, "[\x1b\x7f-\x9f\u202e]")
        self.assertIn(HOSTILE + "\ufffd", [row["name"] for row in self.report(self.stacks)["rows"]])

    def test_a_folded_line_without_frames_keeps_its_weight(self):
        for text in (" 3\nmain 5\n", "main 5\n3\n"):
            self.stacks.write_text(text)
            self.assertEqual(self.folded(self.stacks), {("main",): 5, ("[unknown]",): 3})


live.main()
