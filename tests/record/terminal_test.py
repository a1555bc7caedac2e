"""Under an interactive shell, a program that makes its own process group acts as it does alone."""

import os
import pty
import re
import select
import shlex
import signal
import sys
import time

from harm import orphanage
from support import live

PATIENCE = 30  # seconds
CTRL_C, CTRL_D, CTRL_Z = "\x03", "\x04", "\x1a"
BASH = "bash --norc --noprofile --noediting -i"
SHOUT = "timeout 100 sed -u s/say/said/"


class Terminal(live.LiveTest):
    def setUp(self):
        self.need("bash", "timeout")
        orphanage.adopt_orphans()
        self.addCleanup(orphanage.kill_all)

    def open_terminal(self, command):
        pid, self.terminal = pty.fork()
        if not pid:
            os.chdir(self.folder)
            for number in (signal.SIGINT, signal.SIGPIPE, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
                signal.signal(number, signal.SIG_DFL)
            os.execvpe("env", ["env", *shlex.split(command)],
                       {**os.environ, "PS1": "outer> ", "LC_ALL": "C", "TERM": "dumb", "HISTFILE": ""})
        self.addCleanup(os.close, self.terminal)
        self.screen = ""

    def expect(self, pattern):
        while not (found := re.search(pattern, self.screen)):
            if not select.select([self.terminal], [], [], PATIENCE)[0]:
                self.fail(f"no {pattern!r} in {self.screen!r}; {orphanage.describe()}")
            self.screen += os.read(self.terminal, 4096).decode(errors="replace")
        self.screen = self.screen[found.end():]

    def type(self, keys, answer=""):
        os.write(self.terminal, keys.encode())
        self.expect(answer)

    def prefixes(self):
        """Each in a fresh shell. The first is empty, which shows that a test asks nothing new."""
        for prefix in ("", f"{self.program} record --", f"{self.program} record --source ptrace --"):
            self.open_terminal(BASH)
            self.expect("outer> ")
            yield prefix
            orphanage.kill_all()

    def await_state(self, name, states):
        """Of every process of that name: one that is yet to stop would take the next key."""
        deadline = time.monotonic() + PATIENCE
        while not re.fullmatch(f"[{states}]+", "".join(re.findall(rf"\({name}\) (\S)", orphanage.describe()))):
            self.assertLess(time.monotonic(), deadline, orphanage.describe())
            time.sleep(0.01)

    def suspend(self, name):
        self.type(CTRL_Z, r"(?s)Stopped.*outer> ")
        self.await_state(name, "Tt")

    def test_it_reads_the_terminal_and_obeys_its_keys(self):
        for prefix in self.prefixes():
            self.type(f"{prefix} {SHOUT}\nsay 1\n", "said 1")
            self.suspend("sed")
            self.type("fg\nsay 2\n", "said 2")
            self.type(CTRL_C, "outer> ")
            self.type("echo status $?\n", "status 130")

    def test_it_is_stopped_for_reading_in_the_background(self):
        for prefix in self.prefixes():
            self.type(f"set -b; {prefix} {sys.executable} -Sc 'import os; os.setpgid(0, 0); "
                      "print(input().upper())' &\n", "Stopped")
            self.type("fg\nword\n", "WORD")

    def test_it_shares_the_terminal_with_its_pipeline(self):
        for prefix in self.prefixes():
            self.type(f"{prefix} {SHOUT} | sed -u s/said/piped/\nsay 1\n", "piped 1")
            self.suspend("sed")
            self.type("fg\nsay 2\n", "piped 2")
            self.type(CTRL_D, "outer> ")
            self.type(f"{prefix} timeout 100 sh -c 'head -n 1; exec sleep 100' | "
                      "sh -c 'read one; read two </dev/tty; echo $one+$two; exec cat'\na\nb\n", r"a\+b")
            self.await_state("sleep", "S")
            self.suspend("sleep")

    def test_a_shell_controls_jobs_of_its_own(self):
        for prefix in self.prefixes():
            self.type(f"PS1=inn''er: {prefix} {BASH}\n", "inner:")
            self.type("sed -u s/say/said/\nsay 1\n", "said 1")
            self.type(CTRL_Z, r"(?s)Stopped.*inner:")
            self.type(f"fg\nsay 2\n{CTRL_D}", r"(?s)said 2.*inner:")
            self.type("suspend\n", r"(?s)Stopped.*outer> ")
            self.type("fg\n", "inner:")
            self.type("exit 7\n", "outer> ")
            self.type("echo status $?\n", "status 7")

    def test_in_a_script_its_group_is_in_the_background_but_no_orphan(self):
        for prefix in self.prefixes():
            self.type(f"sh -c '{prefix} timeout 100 tac; :'\n")
            self.await_state("tac", "t" if "ptrace" in prefix else "T")

    def test_each_repeat_gets_the_terminal(self):
        self.open_terminal(BASH)
        self.type(f"{self.program} record --repeat 2 -- timeout 100 sed 's/say/said/;q'\nsay 1\n", "said 1")
        self.type("say 2\n", "said 2")

    def test_ctrl_z_does_nothing_where_no_shell_could_continue_it(self):
        self.open_terminal(f"{self.program} record -- {SHOUT}")
        self.type("say 1\n", "said 1")
        self.type(CTRL_Z, r"\^Z")
        self.type("say 2\n", "said 2")


live.main()
