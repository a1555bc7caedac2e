"""Debian's servers, each started in a folder on a socket of its own, for tests and benchmarks."""

import os
import pwd
import signal
import socket
import subprocess
import time
from pathlib import Path

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/usr/bin"))
NOBODY = pwd.getpwnam("nobody")
# PostgreSQL refuses to run as root.
AS_USER = [] if os.geteuid() else [
    "setpriv", f"--reuid={NOBODY.pw_uid}", f"--regid={NOBODY.pw_gid}", "--clear-groups"]


def words(command):
    return [str(word) for word in command]


def output(*command):
    return subprocess.run(words(command), capture_output=True, text=True, check=True, cwd="/",
                          timeout=120).stdout


class Service:
    """Runs for the length of a `with`. Anyone must be able to write in the folder."""

    socket_name = "socket"

    def __init__(self, folder):
        self.folder = Path(folder)
        self.socket = self.folder / self.socket_name
        self.helpers = []

    def is_ready(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket)) == 0

    def start(self, *command):
        """Starts a process that ends with the server, if not before."""
        self.helpers.append(subprocess.Popen(
            words(command), cwd=self.folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL))
        return self.helpers[-1]

    def __enter__(self):
        self.process = self.start(*AS_USER, *self.command())
        self.pid = self.process.pid
        while not self.is_ready():
            assert self.process.poll() is None, f"{self.process.args} did not start"
            time.sleep(0.02)
        return self

    def __exit__(self, *_):
        for process in reversed(self.helpers):
            process.send_signal(signal.SIGINT)
            process.wait()

    def record(self, dwell, path, source, meanwhile):
        """Attaches as the server's own user, and returns what `meanwhile` does."""
        Path(path).unlink(missing_ok=True)
        recorder = self.start(*AS_USER, dwell, "record", "--source", source, "-o", path, "-p", self.pid)
        while not Path(path).exists():
            assert recorder.poll() is None, "dwell could not attach"
            time.sleep(0.01)
        time.sleep(0.1)
        result = meanwhile()
        time.sleep(0.1)
        recorder.send_signal(signal.SIGINT)
        recorder.wait()
        return result


class Redis(Service):
    socket_name = "redis.socket"

    def command(self):
        return ["redis-server", "--port", 0, "--unixsocket", self.socket, "--save", "",
                "--enable-debug-command", "yes", "--slowlog-log-slower-than", 20000]

    def ask(self, *request):
        return output("redis-cli", "-s", self.socket, *request)

    def load(self, requests):
        return self.start("redis-benchmark", "-s", self.socket, "-t", "get", "-n", requests, "-q")

    def scan_keys(self, times):
        for _ in range(times):
            time.sleep(0.2)
            self.ask("keys", "nothing*")

    def keys_microseconds(self):
        """How long each KEYS took by the slow log, longest first."""
        lines = self.ask("slowlog", "get", 128).splitlines()
        return sorted((int(lines[i - 1]) for i, line in enumerate(lines) if line == "keys"), reverse=True)


class Postgres(Service):
    socket_name = ".s.PGSQL.5432"

    def command(self):
        data = self.folder / "data"
        if not data.exists():
            output(*AS_USER, POSTGRES / "initdb", "--no-sync", "--no-locale", "-U", "bench", data)
        return [POSTGRES / "postgres", "-D", data, "-k", self.folder, "-p", 5432, "-h", "", "-F"]

    def client(self, program, *options):
        return [POSTGRES / program, "-h", self.folder, "-p", 5432, "-U", "bench", *options, "postgres"]

    def is_ready(self):
        return not subprocess.run(words([POSTGRES / "pg_isready", "-q", "-h", self.folder, "-p", 5432])).returncode

    def fill(self):
        output(*self.client("pgbench", "-i", "-s", 1))

    def wait_events(self, seconds):
        """Runs pgbench, and gives the share of each type of wait event among the active sessions."""
        load = self.start(*self.client("pgbench", "-n", "-c", 8, "-T", seconds))
        look = ("select coalesce(wait_event_type, 'CPU') from pg_stat_activity where state = 'active' "
                "and application_name = 'pgbench' and wait_event_type is distinct from 'Client'")
        script = ["-c", look, "-c", "select from pg_sleep(0.02)"] * (40 * seconds)
        seen = output(*self.client("psql", "-XAt", *script)).split()
        load.wait()
        return {kind: seen.count(kind) / len(seen) for kind in set(seen)}


class Nginx(Service):
    """One worker. It compresses /large, which holds its loop up, and answers the rest at once."""

    socket_name = "nginx.socket"

    def command(self):
        (self.folder / "large").write_bytes(os.urandom(1 << 20).hex().encode())
        self.log = self.folder / "requests.log"
        self.log.unlink(missing_ok=True)
        paths = " ".join(f"{kind}_temp_path {self.folder};"
                         for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; pid {self.folder}/nginx.pid; events {{}}
            http {{
                {paths} log_format times '$uri $request_time'; access_log {self.log} times;
                server {{
                    listen unix:{self.socket}; root {self.folder};
                    location / {{ return 200 small; }}
                    location /large {{ gzip on; gzip_types *; gzip_http_version 1.0; gzip_comp_level 9;
                                       output_buffers 1 4m; gzip_buffers 1 4m; }}
                }}
            }}""")
        return ["nginx", "-p", self.folder, "-e", self.folder / "errors.log", "-c", self.folder / "nginx.conf"]

    def get(self, path):
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str(self.socket))
            client.sendall(f"GET {path} HTTP/1.0\r\nAccept-Encoding: gzip\r\n\r\n".encode())
            # nginx reads its clock once a turn, so it must need another to finish the answer.
            if client.recv(1) and path == "/large":
                time.sleep(0.002)
            while client.recv(1 << 20):
                pass

    def fetch(self, times):
        for path in (["/"] * 500 + ["/large"]) * times + ["/"]:
            self.get(path)

    def large_microseconds(self):
        """How long each request for /large took by the log, longest first."""
        lines = [line.split() for line in self.log.read_text().splitlines()]
        return sorted((1e6 * float(seconds) for path, seconds in lines if path == "/large"), reverse=True)
