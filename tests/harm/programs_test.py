"""Real programs print the same and end the same under each way of recording."""

import subprocess
import sys
import time

from support.server import ServerTest
from support.live import PROGRAMS, main

WAYS = (["record"], ["record", "--source", "ptrace"], ["record", "--locks"], ["count"])
LANGUAGES = PROGRAMS / "languages"

PYTHON = """
import concurrent.futures, hashlib, os, select, signal, subprocess, sys
signal.signal(signal.SIGUSR1, lambda *_: print("signal"))
os.kill(os.getpid(), signal.SIGUSR1)
def digest(n): return hashlib.sha256(bytes(n << 20)).hexdigest()
with concurrent.futures.ThreadPoolExecutor(3) as pool: print(list(pool.map(digest, range(6))))
print(select.epoll().poll(0.02), subprocess.run(["false"]).returncode, os.listdir("/proc/self/fd"))
sys.exit(3)
"""

MAKEFILE = """
all: 1.txt 2.txt 3.txt 4.txt
\t@cat $^ | cksum; rm $^; exit 5
%.txt:
\t@echo 'int f$*(void) { return $*; }' | cc -O2 -x c -S - -o $@
"""


class Unchanged(ServerTest):
    def assert_unchanged(self, *command):
        alone = subprocess.run(command, capture_output=True, input="", **self.options_for())
        self.assertTrue(alone.stdout, alone.stderr)
        for way in WAYS:
            with self.subTest(way):
                done = self.dwell(*way, "-o", self.fresh_path(), "--", *command,
                                  status=alone.returncode)
                self.assertEqual(done.stdout, alone.stdout)
                self.assertTrue(done.stderr.startswith(alone.stderr), done.stderr)

    def test_python(self):
        self.assert_unchanged(sys.executable, "-c", PYTHON)

    def test_node(self):
        self.need("node")
        self.assert_unchanged("node", LANGUAGES / "primes.js")

    def test_make(self):
        (self.folder / "Makefile").write_text(MAKEFILE)
        self.assert_unchanged("env", "-u", "MAKEFLAGS", "make", "-j4")

    def test_fortran_with_openmp(self):
        self.need("gfortran")
        self.assert_unchanged(self.compile("languages/plate.f90", "-fopenmp", compiler="gfortran"))

    def test_rust(self):
        self.need("rustc")
        subprocess.run(["rustc", "-O", LANGUAGES / "sieve.rs"], check=True, cwd=self.folder)
        self.assert_unchanged(self.folder / "sieve")

    def test_go(self):
        self.need("go")
        subprocess.run(["go", "build", LANGUAGES / "trees.go"], check=True, cwd=self.folder)
        self.assert_unchanged(self.folder / "trees")

    def test_redis(self):
        self.need("redis-server", "redis-cli")
        for way in WAYS:
            socket = self.fresh_path(".socket")
            server = self.start(self.command_for([*way, "-o", self.fresh_path(), "--", "redis-server",
                                                  "--port", 0, "--unixsocket", socket]))
            while not socket.exists() and server.poll() is None:
                time.sleep(0.01)
            answers = subprocess.run(["redis-cli", "-s", socket], capture_output=True, text=True,
                                     input="incr n\n" * 500 + "blpop none 0.05\nshutdown nosave\n")
            self.assertEqual(answers.stdout.split(), [str(n) for n in range(1, 501)], way)
            self.end(server, 0)


main()
