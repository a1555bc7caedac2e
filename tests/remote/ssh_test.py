"""record --ssh, against an sshd of the test's own on loopback, with keys that the test makes."""

import contextlib
import os
import pty
import shlex
import shutil
import signal
import socket
import subprocess
import termios
import time
import unittest
from pathlib import Path

from harm import orphanage
from support import live
from support.server import ServerTest

SSHD = "/usr/sbin/sshd"
AWKWARD = [b"", b"two words", b"it's", b'"$HOME" `id` $(id) *', b"a\nb", b"!!", b"\\", b"\xff\xfe", b"-o", b"--"]


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Ssh(ServerTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.host, cls.keys = cls.folder / "host", cls.folder / "keys"
        for folder in cls.host / "tmp", cls.host / "bin", cls.keys:
            folder.mkdir(parents=True)
        if Path(SSHD).exists():
            orphanage.adopt_orphans()
            cls.addClassCleanup(orphanage.kill_all)
            cls.start_sshd()
            # Far quicker to make and unpack than the real one, which one test uses.
            tree = cls.folder / "tree" / "bin"
            shutil.copytree(cls.program.parent, tree)
            subprocess.run(["strip", tree / "dwell"], check=True)
            cls.archive = cls.folder / "quick.tar.gz"
            subprocess.run(["tar", "-I", "gzip -1", "-cf", cls.archive, "tree"], cwd=cls.folder, check=True)

    @classmethod
    def start_sshd(cls):
        keys = cls.keys
        for name in "host", "user":
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name], check=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (keys / "sshd_config").write_text(f"""
            ListenAddress 127.0.0.1:{port}
            HostKey {keys}/host
            AuthorizedKeysFile {keys}/user.pub
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            PermitUserRC no
            StrictModes no
            PidFile none
            SetEnv HOME={cls.host} TMPDIR={cls.host}/tmp PATH={cls.host}/bin:/usr/bin:/bin
            ForceCommand cd {cls.host} && . ./login""")
        (keys / "known_hosts").write_text("there " + (keys / "host.pub").read_text())
        (keys / "config").write_text(f"""
            Host shared
                ControlPath {keys}/master
            Host locked
                IdentityFile {keys}/locked
            Host * !locked
                IdentityFile {keys}/user
                BatchMode yes
            Host *
                HostName 127.0.0.1
                Port {port}
                HostKeyAlias there
                UserKnownHostsFile {keys}/known_hosts
                IdentitiesOnly yes
                IdentityAgent none
                KexAlgorithms curve25519-sha256
                RequestTTY force""")
        script(keys / "ssh", f'exec {shutil.which("ssh")} -F {keys}/config "$@"')
        os.environ["PATH"] = f"{keys}:{os.environ['PATH']}"
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        cls.sshd = subprocess.Popen([SSHD, "-D", "-f", keys / "sshd_config", "-E", keys / "log"])
        cls.addClassCleanup(cls.sshd.wait)
        cls.addClassCleanup(cls.sshd.terminate)
        while not (keys / "log").exists() or "listening" not in (keys / "log").read_text():
            assert cls.sshd.poll() is None, (keys / "log").read_text()
            time.sleep(0.01)
        (cls.host / "login").write_text("exit 0")
        if subprocess.run(["ssh", "-nT", "there", "true"], capture_output=True).returncode:
            raise unittest.SkipTest(f"this user may not log in: {(keys / 'log').read_text()}")

    def setUp(self):
        self.need(SSHD)
        self.log_in_with("sh")

    def tearDown(self):
        self.until(lambda: not self.left_on_host())

    def log_in_with(self, shell, before=""):
        (self.host / "login").write_text(f'{before}\nexec {shell} -c "$SSH_ORIGINAL_COMMAND"\n')

    def left_on_host(self):
        return list((self.host / "tmp").iterdir())

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline, orphanage.describe())
            time.sleep(0.02)

    def by_ssh(self, host="there"):
        return ["--ssh", host, "--archive", self.archive]

    def command(self, *program, host="there"):
        self.path = self.fresh_path()
        return [*self.command_for(["record", "-o", self.path, *self.by_ssh(host), "--"]), *program]

    def sessions(self):
        """The processes of this sshd that serve a connection."""
        found = []
        for pid in orphanage.descendants(self.sshd.pid):
            with contextlib.suppress(OSError):
                found += [pid] if Path(f"/proc/{pid}/comm").read_text().startswith("sshd") else []
        return found

    def milliseconds_in(self, path, function):
        return live.weight(self.folded(path), function) / 1000

    def test_this_dwell_packs_itself_and_prints_the_summary(self):
        done = subprocess.run([live.BUILD / "dwell", "--ssh", "there", "--", self.compile("workloads/shares.c"), "500"],
                              capture_output=True, input="", **self.options_for())
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertFalse(self.left_on_host())
        self.assertRegex(done.stderr, "Hottest functions")
        path = self.folder / "profile.dwell"
        self.assertEqual(path.stat().st_mode & 0o777, 0o600)
        self.assertAlmostEqual(self.milliseconds_in(path, "heavy"), live.truths(done.stdout)["heavy"] / 1000,
                               delta=100)
        self.assert_cut_short(path, False)

    def test_arguments_stay_arguments_under_any_login_shell(self):
        self.need("tcsh", "fish")
        for shell in "bash", "tcsh", "fish --no-config":
            self.log_in_with(shell, before="printf 'Welcome\\nwithout an end of line'")
            done = subprocess.run(self.command("printf", "%s\\0", *AWKWARD), capture_output=True, input=b"")
            self.assertEqual((done.returncode, done.stdout.split(b"\0")[:-1]), (0, AWKWARD), done.stderr)

    def test_the_program_finds_what_it_would_under_ssh_alone(self):
        look = "pwd; umask; ulimit -a; ls /proc/$$/fd; exec grep -E 'Sig(Blk|Ign)' /proc/self/status"
        alone, recorded = (subprocess.run(command, capture_output=True, input=b"", check=True).stdout for command in
                           (["ssh", "-T", "there", shlex.join(["sh", "-c", look])], self.command("sh", "-c", look)))
        self.assertEqual(recorded, alone)

    def test_input_output_and_status_are_the_programs(self):
        data = os.urandom(5 << 20)
        done = subprocess.run(self.command("sh", "-c", "cat; echo complaint >&2; exit 255"), input=data,
                              capture_output=True)
        self.assertEqual((done.returncode, done.stdout == data), (255, True))
        self.assertRegex(done.stderr.decode(), f"complaint\ndwell: wrote {self.path}")

    def test_two_outputs_in_one_file_stay_in_order(self):
        done = subprocess.run(self.command("sh", "-c", "for i in 1 2 3; do echo out; echo err >&2; done"),
                              input=b"", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertIn(b"out\nerr\n" * 3, done.stdout)

    def test_a_reader_that_leaves_gives_the_program_sigpipe(self):
        process = self.start(self.command("yes"))
        process.stdout.readline()
        process.stdout.close()
        self.assertEqual(process.wait(), -signal.SIGPIPE)

    def test_ctrl_c_passes_full_pipes_and_a_shared_connection(self):
        master = self.start(["ssh", "-MNT", "shared"])
        self.until((self.keys / "master").exists)
        for host in "there", "shared":
            with open("/dev/zero") as endless:
                process = subprocess.Popen(
                    self.command("sh", "-c", "trap ': >interrupted; exit 9' INT; yes", host=host),
                    stdin=endless, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                    start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            process.stdout.readline()
            self.until(self.path.exists)
            os.killpg(process.pid, signal.SIGINT)
            self.until((self.host / "interrupted").exists)
            (self.host / "interrupted").unlink()
            self.end(process, 9)
            self.assert_cut_short(self.path, False)
        master.terminate()

    def test_ctrl_c_at_a_passphrase_leaves_the_terminal_as_it_was(self):
        shutil.copy(self.keys / "user", self.keys / "locked")
        subprocess.run(["ssh-keygen", "-qpN", "sesame", "-a", "1", "-f", self.keys / "locked"], check=True,
                       capture_output=True)
        for keys, status in (b"sesame\n", 0), (b"\x03", 130):
            command = shlex.join(self.command("true", host="locked"))
            pid, terminal = pty.fork()
            if not pid:
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                os.execlp("sh", "sh", "-c", f"trap : INT; {command}; echo status $?; read line")
            screen = b""
            while b"passphrase" not in screen:
                screen += os.read(terminal, 100)
            os.write(terminal, keys)
            while b"status %d\r" % status not in screen:
                self.assertNotRegex(screen, rb"status \d+\r")
                screen += os.read(terminal, 100)
            self.until(lambda: termios.tcgetattr(terminal)[3] & termios.ECHO)
            os.close(terminal)
            os.waitpid(pid, 0)

    def test_attaching_with_control_and_snapshots(self):
        server = self.start_server()
        path, recorder = self.attach(*self.by_ssh(), "-p", server.pid, "--paused", "--keep-last", 60.5)
        (folder,) = self.left_on_host()
        self.assertEqual(folder.stat().st_mode & 0o777, 0o700)
        self.work(server, 1, 50)
        self.dwell("control", "start", recorder.pid)
        self.work(server, 2, 200)
        snapshot = self.dwell("control", "snapshot", recorder.pid).stdout.strip()
        self.assertEqual(snapshot, str(path.with_suffix(".snapshot-1.dwell")))
        self.assert_milliseconds(snapshot, first=0, second=200)
        self.work(server, 3, 200)
        recorder.terminate()
        self.end(recorder, 0)
        self.assert_milliseconds(path, first=0, second=200, third=200)
        self.assertFalse(Path(f"{path}.old").exists())

    def test_a_snapshot_that_the_host_takes_by_itself_is_named_as_it_is_here(self):
        path, done = self.record(self.compile("servers/hitches.c"), "i300", "c600", "i300",
                                 options=[*self.by_ssh(), "--keep-last", 1, "--snapshot-over", 0.3])
        snapshot = path.with_suffix(".snapshot-1.dwell")
        self.assertIn(f"wrote {snapshot}, because", done.stderr)
        self.assertGreater(self.milliseconds_in(snapshot, "rebuild_index"), 0)

    def record_some_work(self):
        """Returns once that work is in the file here."""
        server = self.start_server()
        path, recorder = self.attach(*self.by_ssh(), "-p", server.pid)
        self.work(server, 1, 300)
        self.until(lambda: self.milliseconds_in(path, "first") > 200)
        return server, path, recorder

    def test_a_broken_connection_keeps_the_recording_and_the_process(self):
        server, path, recorder = self.record_some_work()
        orphanage.send(self.sessions(), signal.SIGKILL)
        self.assertIn(f"lost the connection to there. {path} has", recorder.stderr.read())
        self.assertEqual(recorder.wait(), 125)
        self.compile("recording/obey.c").unlink()
        self.assert_milliseconds(path, first=300)
        self.assert_cut_short(path)
        self.work(server, 2, 1)

    def test_an_interrupt_gives_up_on_a_silent_host(self):
        _, path, recorder = self.record_some_work()
        sessions = self.sessions()
        orphanage.send(sessions, signal.SIGSTOP)
        recorder.terminate()
        self.end(recorder, 125)
        orphanage.send(sessions, signal.SIGCONT)
        self.assert_milliseconds(path, first=300)

    def test_the_program_outlives_dwell_and_keeps_its_agent(self):
        command = self.command("sh", "-c", "echo ready; read line; sleep 0.5; /bin/echo on >after 2>&1")
        process = self.start([*command[:2], "--locks", *command[2:]])
        process.stdout.readline()
        process.kill()
        self.until(lambda: not self.left_on_host())
        self.assertEqual((self.host / "after").read_text(), "on\n")

    def test_output_is_awaited_from_what_the_program_leaves_behind(self):
        _, done = self.record("sh", "-c", "(sleep 1; echo late) &", options=self.by_ssh())
        self.assertEqual(done.stdout, "late\n")

    def test_a_failure_on_the_host_keeps_the_earlier_recording(self):
        path = self.fresh_path()
        path.write_text("earlier")
        done = self.dwell("-o", path, *self.by_ssh(), "--", "no-such-program", status=127)
        self.assertRegex(done.stderr, "cannot run no-such-program: No such file or directory\n$")
        self.assertEqual(path.read_text(), "earlier")

    def test_each_obstacle_is_named(self):
        def refusal(*options):
            return self.dwell("record", *options, "--", "true", status=125).stderr

        self.assertIn("--ssh needs a host", refusal("--ssh", "-v"))
        self.assertIn("cannot write", refusal("--ssh", "there", "-o", self.folder / "none" / "x"))
        self.assertIn("cannot unpack and start dwell", refusal("--ssh", "there", "--archive", self.keys / "config"))
        other = "aarch64" if os.uname().machine == "x86_64" else "x86_64"
        self.addCleanup((self.host / "bin" / "uname").unlink)
        for system, words in ((f"Linux {other}", f"make portable ARCH={other}"), ("Linux riscv64", "runs only on"),
                              ("Darwin arm64", "needs Linux")):
            script(self.host / "bin" / "uname", f"echo {system}")
            self.assertIn(words, refusal("--ssh", "there"))
        self.log_in_with("false")
        self.assertIn("ssh got no shell on there", refusal("--ssh", "there"))


live.main()
