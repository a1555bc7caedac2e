"""The agent enters only the programs in which it can work, and they run as they would alone."""

import os
import re
import shutil
import subprocess

from support.live import LiveTest, main

LOCKS = ["--locks"]


class Agent(LiveTest):
    def assert_undisturbed(self, *command):
        """The program is run directly and as a shell's child."""
        for prefix in ((), ("sh", "-c", '"$@"; exit $?', "sh")):
            _, done = self.record(*prefix, *command, options=LOCKS)
            self.assertEqual(done.stdout, "hello\n")
            self.assertRegex(done.stderr, r"\A(dwell: .*\n)*\Z")

    def test_a_musl_program(self):
        self.need("musl-gcc")
        self.assert_undisturbed(self.compile("threads/hello.c", compiler="musl-gcc"))

    def test_a_32_bit_program(self):
        try:
            program = self.compile("threads/hello.c", "-m32")
        except subprocess.CalledProcessError:
            self.skipTest("the compiler cannot build 32-bit programs")
        self.assert_undisturbed(program)

    def test_it_asks_for_no_version_of_glibc(self):
        """Or a child on an older glibc than this one would not start."""
        symbols = subprocess.run(["nm", "-D", "-u", self.program.parent / "libdwell-agent.so"],
                                 capture_output=True, text=True, check=True).stdout
        self.assertIn("dlsym", symbols)
        self.assertNotRegex(symbols, r"@GLIBC_2\.([2-9]\d|1[89])|isoc23")

    def test_asan_with_options_of_its_own(self):
        self.assert_undisturbed("env", "ASAN_OPTIONS=detect_leaks=0",
                                self.compile("threads/hello.c", "-fsanitize=address"))

    def test_a_child_that_cannot_reach_the_agent(self):
        self.need("setpriv", "chroot")
        if os.geteuid():
            self.skipTest("only root can change its user and its root")
        hello = self.compile("threads/hello.c")
        self.program = shutil.copytree(self.program.parent, self.folder / "private") / "dwell"
        self.program.parent.chmod(0o700)
        self.assert_undisturbed("setpriv", "--reuid=65534", "env", hello)
        root = self.folder / "root"
        libraries = subprocess.run(["ldd", hello], capture_output=True, text=True).stdout
        for file in [hello, *re.findall(r"/\S+", libraries)]:
            os.makedirs(f"{root}{os.path.dirname(file)}", exist_ok=True)
            shutil.copy(file, f"{root}{file}")
        self.assert_undisturbed("chroot", root, hello)

    def test_a_sandbox_that_allows_only_the_programs_own_calls(self):
        path, _ = self.record(self.compile("threads/sandboxed.c"), options=[*LOCKS, "--paused"])
        lock, = self.report(path, "--view", "locks")["rows"]
        stacks = [row["frames"][-2:] for row in lock["waiter_stacks"] + lock["holder_stacks"]]
        self.assertEqual({tuple(stack) for stack in stacks},
                         {("on_thread", "take_turns"), ("on_coroutine", "take_turns")})

    def test_an_inherited_sandbox(self):
        self.assert_undisturbed(self.compile("threads/sandboxed.c"), self.compile("threads/hello.c"))

    def test_a_limit_on_address_space_stays_the_programs(self):
        program = self.compile("threads/room.c")
        for command in ([program, "100"], ["sh", "-c", f"ulimit -v 102400; {program}; exit $?"]):
            alone = subprocess.run(command, capture_output=True, text=True)
            _, done = self.record(*command, options=LOCKS)
            room = [int(re.search(r"room (\d+)", run.stderr)[1]) for run in (alone, done)]
            self.assertAlmostEqual(*room, delta=2)


main()
