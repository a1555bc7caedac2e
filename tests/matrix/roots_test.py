"""The portable archive, unpacked by an ordinary user in roots that have none of its libraries."""

import os
import platform
import pty
import re
import select
import shutil
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from support.live import BUILD, LiveTest, main, weight
from support.systems import CONDA_SYSROOT, conda, inside

# No character of it may be taken for a separator.
HOME = "opt/a b:c;d"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Root(LiveTest):
    """The root holds the archive, /proc, the programs to profile and the C library that they need."""

    home, flags, compiler = "opt", [], "cc"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.archive, = BUILD.glob(f"dwell-*-linux-{platform.machine()}.tar.gz")
        cls.root = cls.folder / "root"
        for folder in cls.root / cls.home, cls.root / "work":
            folder.mkdir(parents=True)
            folder.chmod(0o777)
        with cls.archive.open("rb") as archive:
            subprocess.run(["tar", "-xz", "-C", cls.root / cls.home], stdin=archive, check=True,
                           **cls.options_for(as_user=True))
        cls.unpacked, = (cls.root / cls.home).iterdir()
        cls.program = "/" / cls.unpacked.relative_to(cls.root) / "bin/dwell"
        cls.enter = inside(cls.root, {"proc": "/proc"}, "/work", user=1000)
        for name in "workloads/shares.c", "workloads/waits.c", "recording/obey.c", "portable/environment.c":
            shutil.copy(cls.compile(name, *cls.flags, compiler=cls.compiler),
                        cls.root / "work" / re.sub(r".*/|\.c", "", name))

    @classmethod
    def command_for(cls, arguments, no_perf=False):
        return [str(word) for word in [*cls.enter, cls.program, *arguments]]

    @classmethod
    def options_for(cls, as_user=False, env=None):
        return super().options_for(True, env)

    def fresh_path(self, suffix=".dwell"):
        return super().fresh_path(suffix).name

    def run_inside(self, *command):
        done = subprocess.run([*self.enter, *command], capture_output=True, timeout=120,
                              **self.options_for())
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done

    def listen(self, context=None):
        server = HTTPServer(("127.0.0.1", 0), Receiver)
        server.bodies = []
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return server

    def test_both_sources_give_whole_stacks(self):
        for source in "perf", "ptrace":
            path, _ = self.record("./shares", 300, options=["--source", source])
            stacks = self.folded(path)
            self.assertGreater(weight(stacks, "main", "heavy"), 0.3 * sum(stacks.values()), source)

    def test_every_command(self):
        path, _ = self.record("./shares", 300)
        other, _ = self.record("./shares", 100)
        server = self.listen()
        url = f"http://127.0.0.1:{server.server_port}"
        cases = {
            "annotate": (["heavy", path], r"(?s)shares\.c.*\bj[a-z]+ "),
            "compare": (["-r", 2, "./shares 100", "./shares 100 50"], "light"),
            "completion": (["bash"], "complete "),
            "count": (["--", "./shares", 100], "heavy"),
            "diff": ([path, other], "shares"),
            "doctor": ([], r"(?s)perf +yes.*libpfm +yes.*libcurl +yes.*libedit +yes"),
            "events": ([], "page-faults"),
            "explain": ([path], "heavy"),
            "export": (["--format", "sqlite", "-o", "profile.db", path], "^"),
            "merge": (["-o", "merged.dwell", path, other], "^"),
            "pprof": (["--text", path], "heavy"),
            "push": (["--url", url, "--name", "app", path], "^"),
            "report": (["--view", "loops", path], "heavy"),
            "shell": ([], "heavy"),
            "stat": (["--", "./shares", 100], "(?i)wall"),
            "sweep": (["--threads", "1,2", "-r", 2, "--", "./shares", 100], "threads"),
            "top": (["--", "./shares", 300], "heavy"),
            "view": (["-o", "profile.html", path], "wrote"),
            "whatif": (["heavy", path], "50"),
        }
        commands = re.findall(r"^  ([a-z]+)  ", self.dwell("--help").stdout, re.M)
        self.assertIn("report", commands)
        for command in set(commands) - {"record", "control"}:
            with self.subTest(command):
                arguments, expected = cases[command]
                done = self.dwell(command, *arguments, input="run ./shares 100\nanalyze\n",
                                  env={"no_proxy": "*"})
                self.assertRegex(done.stdout + done.stderr, expected)
        self.assertTrue(server.bodies)
        self.assertEqual((self.root / "work/profile.db").read_bytes()[:6], b"SQLite")

    def test_control_ends_a_recording(self):
        recorder = subprocess.Popen(self.command_for(["record", "-o", "long.dwell", "--", "./obey"]),
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                  **self.options_for())
        while not (self.root / "work/long.dwell").exists() and recorder.poll() is None:
            time.sleep(0.01)
        self.assertEqual(Path(f"/proc/{recorder.pid}/comm").read_text(), "dwell\n")
        self.dwell("control", "finish", recorder.pid)
        recorder.communicate(timeout=60)
        self.assertEqual(recorder.returncode, 7)

    def test_the_environment_is_the_programs_own(self):
        """Were dwell to obey LD_LIBRARY_PATH, it would find a library there that is none."""
        given = "A=1", "LD_BIND_NOW=1", "LOCPATH=/x", "LD_LIBRARY_PATH=/work", "LANG=de_DE.UTF-8", "Z=1"
        (self.root / "work/libzstd.so.1").write_text("no library" * 100)
        alone = self.run_inside("./environment", *given, "./environment").stdout
        self.assertEqual(alone.split(), list(given))
        for command in ["record", "-o", "environment.dwell", "--"], ["stat", "--"]:
            seen = self.run_inside("./environment", *given, self.program, *command, "./environment")
            self.assertEqual(re.sub(r"(?m)^(DWELL_AGENT|INTEL_LIBITT).*\n", "", seen.stdout), alone)


class Empty(Root):
    home, flags = HOME, ["-static"]

    def test_the_archive_is_small_and_has_its_licences(self):
        self.assertLess(self.archive.stat().st_size, 15e6)
        licences = self.unpacked / "share/doc/dwell"
        self.assertIn("MIT", (licences / "copyright").read_text())
        packages = re.findall(r"^(\S+): ", (licences / "bundled/SOURCES").read_text(), re.M)
        self.assertEqual({file.stem for file in licences.glob("bundled/*.txt")}, set(packages))
        owned = subprocess.check_output(["dpkg", "--listfiles", *packages], text=True)
        libraries = [file.name for file in self.unpacked.glob("libexec/dwell/lib*") if not file.is_symlink()]
        self.assertIn("libc.so.6", libraries)
        self.assertEqual([name for name in libraries if f"/{name}\n" not in owned], [])

    def test_it_packs_itself_again(self):
        packed = subprocess.check_output([self.unpacked / "lib/dwell/dwell-pack"])
        names = [sorted(subprocess.run(["tar", "-tz"], input=archive, capture_output=True).stdout.split())
                 for archive in (packed, self.archive.read_bytes())]
        self.assertEqual(*names)

    def test_names_beyond_ascii_need_no_locale(self):
        (self.root / "work/names.folded").write_text("main;größe 5\n")
        self.assertIn("größe", self.dwell("report", "names.folded").stdout)

    def test_the_prompt_needs_no_terminfo(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        shell = subprocess.Popen(self.command_for(["shell"]), stdin=theirs, stdout=theirs, stderr=theirs,
                                 **self.options_for(env={"TERM": "xterm-256color"}))
        self.addCleanup(shell.wait)
        self.addCleanup(shell.kill)
        shown = b""
        while b"(dwell) " not in shown and select.select([ours], [], [], 60)[0]:
            shown += os.read(ours, 4096)
        self.assertRegex(shown.decode(), r"^'help' lists")

    def test_https_trusts_the_authorities_of_fedora(self):
        authorities, key = self.root / "etc/pki/tls/certs/ca-bundle.crt", self.folder / "key"
        authorities.parent.mkdir(parents=True)
        self.addCleanup(shutil.rmtree, self.root / "etc")
        (self.root / "etc/hosts").write_text("127.0.0.1 localhost\n")
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key,
                        "-out", authorities, "-subj", "/CN=localhost"], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(authorities, key)
        server = self.listen(context)
        (self.root / "work/pushed.folded").write_text("main;work 5\n")
        self.run_inside("./environment", self.program, "push", "--timeout", "10", "--name", "app", "--url",
                        f"https://localhost:{server.server_port}", "pushed.folded")
        self.assertTrue(server.bodies)


class Musl(Root):
    compiler = "musl-gcc"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.root / "lib").mkdir()
        shutil.copy(f"/lib/ld-musl-{platform.machine()}.so.1", cls.root / "lib")


class OldGlibc(Root):
    @classmethod
    def setUpClass(cls):
        sysroot = conda("glibc-2.17", "sysroot_linux-64=2.17") / CONDA_SYSROOT
        cls.flags = [f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", f"-L{sysroot}/usr/lib64"]
        super().setUpClass()
        (cls.root / "lib64").mkdir()
        for name in "ld-linux-x86-64.so.2", "libc.so.6", "libdl.so.2", "libpthread.so.0":
            shutil.copy(sysroot / "lib64" / name, cls.root / "lib64")

    def test_the_agent_names_a_locks_holder(self):
        path, _ = self.record("./waits", 3, options=["--locks"])
        lock, = (row for row in self.report(path, "--view", "locks")["rows"] if row["name"] == "table_lock")
        self.assertEqual(lock["holders"][0]["name"], "hold_table")

    def test_the_agent_sees_the_heap(self):
        path, _ = self.record("./waits", 1, options=["--heap-interval", 1])
        self.assertGreater(weight(self.folded(path, "--metric", "allocations"), "main"), 0)

    def test_libprofiler(self):
        libraries = self.unpacked / "lib/dwell"
        client = self.compile("profiler/client.c", *self.flags, f"-L{libraries}", "-lprofiler", "-ldl",
                              "-D_SC_MINSIGSTKSZ=-1",  # for a scene that is not played
                              f"-Wl,-rpath,/{libraries.relative_to(self.root)}", name="client")
        shutil.copy(client, self.root / "work")
        self.run_inside("./client", "traces", "cpu.prof")
        self.run_inside("./client", "filters", "cpu.prof")
        self.assertGreater(weight(self.folded("cpu.prof"), "first"), 0)


del Root
main()
