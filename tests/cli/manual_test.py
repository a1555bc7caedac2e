"""Man pages and completion, read by man's own tools and by the three shells."""

import os
import pty
import re
import select
import shlex
import subprocess

from support.live import BUILD, LiveTest, main

SHARE = BUILD / "share"
# What is typed, one word that must be offered, and one that must not.
CASES = [
    ("dwell re", "report", "stat"),
    ("dwell report --vi", "--view", "--format"),
    ("dwell report --view t", "tree", "target.dwell"),
    ("dwell export --format=p", "perfetto", "folded"),
    ("dwell report --no-inline t", "target.dwell", "tree"),
    ("dwell record -o t", "target.dwell", "true"),
    ("dwell --no-", "--no-waits", "--no-inline"),
    ("dwell control s", "snapshot", "finish"),
    ("dwell stat -r 3 -- tr", "true", "--repeat"),
    ("dwell record -- cat t", "target.dwell", "true"),
]


class Manual(LiveTest):
    def setUp(self):
        (self.folder / "target.dwell").touch()
        (self.folder / "target.txt").touch()

    def output(self, *command):
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=60,
                              **self.options_for(env={"HOME": str(self.folder)})).stdout

    def test_each_command_has_a_clean_page_with_all_its_options(self):
        self.need("mandoc")
        commands = re.findall(r"^  (\w+)  ", self.dwell("--help").stdout, re.M)
        self.assertIn("record", commands)
        pages = SHARE / "man" / "man1"
        self.assertEqual(self.output("mandoc", "-Tlint", "-Wwarning", *pages.iterdir()), "")

        def render(name):
            return re.sub(".\b", "", self.output("mandoc", "-Tascii", pages / f"{name}.1"))

        overview = render("dwell")
        for command in commands:
            self.assertIn(f"dwell-{command}(1)", overview)
            page, text = render(f"dwell-{command}"), self.dwell(command, "--help").stdout
            options = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.M)
            self.assertTrue(options or command in ("control", "completion"), text)
            for option in options:
                self.assertRegex(page, rf"(?m)^ +(-\w, )?{option}\b")

    def check_cases(self, offers):
        for typed, wanted, unwanted in CASES:
            with self.subTest(typed=typed):
                words = re.split(r"[\s=*]+", offers(typed))
                self.assertIn(wanted, words)
                self.assertNotIn(unwanted, words)

    def test_bash(self):
        def offers(typed):
            words = re.findall(r"=|[^ =]+", typed)
            return self.output("bash", "-c", f"""
                source {shlex.quote(str(SHARE / 'bash-completion/completions/dwell'))}
                COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
                _dwell dwell {words[-1]} {words[-2]}; echo "${{COMPREPLY[@]}}" """)

        self.check_cases(offers)

    def test_fish(self):
        self.need("fish")
        script = SHARE / "fish/vendor_completions.d/dwell.fish"
        self.check_cases(lambda typed: re.sub("\t.*", "", self.output(
            "fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]", script, typed)))

    def test_zsh(self):
        # Completion needs a terminal. A wrapper of compadd collects what would be offered.
        self.need("zsh")
        (self.folder / ".zshrc").write_text(f"""
            fpath=({shlex.quote(str(SHARE / 'zsh/site-functions'))} $fpath)
            autoload compinit; compinit -u -D
            compadd() {{
                local -a found
                [[ " $* " == *" -"[OAD]" "* ]] || builtin compadd -O found "$@"
                offered+=($found)
                builtin compadd "$@"
            }}
            offer() {{ offered=(); zle complete-word; BUFFER=; print "<<""< $offered >>""> " }}
            unsetopt auto_list; zle -N offer; bindkey '^I' offer; PS1=READY""")
        terminal, inner = pty.openpty()
        self.addCleanup(os.close, terminal)
        shell = subprocess.Popen(
            ["zsh", "-d", "-i"], stdin=inner, stdout=inner, stderr=inner, start_new_session=True,
            **self.options_for(env={"ZDOTDIR": str(self.folder), "TERM": "dumb"}))
        self.addCleanup(shell.wait)
        self.addCleanup(shell.kill)
        os.close(inner)

        def read_until(pattern):
            text = ""
            while not (found := re.search(pattern, text, re.S)):
                self.assertTrue(select.select([terminal], [], [], 60)[0], text)
                text += os.read(terminal, 65536).decode(errors="replace")
            return found

        def offers(typed):
            os.write(terminal, f"{typed}\t".encode())
            return read_until("<<<(.*)>>>")[1]

        read_until("READY")
        self.check_cases(offers)


main()
