"""Clicks through every screen in Chromium and Firefox, on real recordings."""

import subprocess

from support.live import SOURCE, main
from node import VIEWER, NodeTest

MARKUP = "<img src=x onerror=alert(1)>"
MAKEFILE = "all: first.o second.o third.o\n%.o: %.c\n\tgcc -O2 -c $<\n"
SCRIPT = "def add_up():\n    total = 0\n    for i in range(6_000_000): total += i  # the hot line\nadd_up()\n"
LAUNCHER = "mpiexec.mpich -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 -genv UCX_TLS self,sm -n 3"


class Browser(NodeTest):
    def need_browser(self, program):
        self.need(program)
        if not (VIEWER / "node_modules" / "playwright-core").exists():
            self.skipTest("Playwright is not installed: run `npm ci` in viewer/")

    def test_every_screen(self):
        self.need_browser("chromium")
        self.need("/usr/bin/python3")
        game = self.compile("viewer/game.c", name="game")
        self.dwell("record", "-o", "game.dwell", "--locks", "--", game, 40, 100, "<b>&amp;</b>")
        self.dwell("record", "-o", "slow.dwell", "--", game, 40, 400)
        self.dwell("count", "-o", "counted.dwell", "--", game, 20)
        self.dwell("record", "-o", "merge.dwell", "--", self.compile(SOURCE / "examples" / "merge_records.c"))
        for rank, label in enumerate(["one", "two", "three"]):
            self.dwell("record", "-o", f"{label}.dwell", "--label", label, "--", game, 4, 100 + 300 * rank)
        for rank in range(2):
            self.dwell("record", "-o", "job.dwell", "--", game, 10, 100 + 700 * rank,
                       env={"PMI_RANK": str(rank), "PMI_SIZE": "2"})
        self.dwell("record", "-o", "regions.dwell", "--", self.compile("threads/regions.c", "-fopenmp"))
        service = self.compile("memory/service.c")
        for name, leak in ("heap", 100_000), ("tight", 0):
            self.dwell("record", "-o", f"{name}.dwell", "--heap", "--", service, leak, 50)
        (self.folder / "script.py").write_text(SCRIPT)
        self.dwell("record", "-o", "script.dwell", "--", "/usr/bin/python3", "script.py")
        self.generate("counters.dwell", seed=7)
        (self.folder / "markup.folded").write_text(
            f"main;{MARKUP} 60\nmain;</script><script>alert(2)</script> 30\nmain;=1+1,\"x\" 10\n")
        self.run_typescript("browser")

    def record_hard_cases(self):
        self.need("g++", "make", "mpicc.mpich")
        if (self.folder / "crowd.dwell").exists():
            return
        tangle = self.compile("viewer/tangle.cpp", "-std=c++17", compiler="g++", name="tangle")
        self.dwell("record", "-o", "tangle.dwell", "--locks", "--", tangle)
        ranks = self.command_for(["record", "-o", "mpi.dwell", "--", self.compile("cluster/late_rank.c", compiler="mpicc.mpich")])
        subprocess.run([*LAUNCHER.split(), *ranks], check=True, capture_output=True, stdin=subprocess.DEVNULL,
                       timeout=180, **self.options_for())
        self.dwell("record", "-o", "omp.dwell", "--", self.compile("threads/regions.c", "-fopenmp"), env={"OMP_WAIT_POLICY": "active"})
        game = self.compile("viewer/game.c", name="game")
        self.dwell("record", "-o", "two.dwell", "--", "sh", "-c", f"{game} 3 & {game} 3 2000; wait")
        self.dwell("record", "-o", "repeated.dwell", "--repeat", 3, "--", "sh", "-c",
                   "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done")
        (self.folder / "Makefile").write_text(MAKEFILE)
        for name in "first", "second", "third":
            (self.folder / f"{name}.c").write_text("".join(f"int f{i}(int x) {{ return x * {i}; }}\n" for i in range(60)))
        self.dwell("record", "-o", "build.dwell", "--", "make", env={"MAKEFLAGS": ""})
        self.generate("crowd.dwell", seed=2, threads=250, functions=200)

    def test_agreement_in_chromium(self):
        self.need_browser("chromium")
        self.record_hard_cases()
        self.run_typescript("agreement", BROWSER="chromium")

    def test_agreement_in_firefox(self):
        self.need_browser("firefox-esr")
        self.record_hard_cases()
        self.run_typescript("agreement", BROWSER="firefox")


if __name__ == "__main__":
    main()
