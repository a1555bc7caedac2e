"""Redis and PostgreSQL under load: dwell's CPU time beside the kernel's own count in /proc.

Words on the command line keep only the cases whose titles hold them all, such as `redis ptrace`.
"""

import itertools
import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, SCRATCH, Word, need, run, show

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/usr/bin"))
NOBODY = pwd.getpwnam("nobody")
AS_USER: list[Word] = [] if os.geteuid() else [
    "setpriv", f"--reuid={NOBODY.pw_uid}", f"--regid={NOBODY.pw_gid}", "--clear-groups"]
DWELL = SCRATCH / "dwell"  # a copy that any user can run
SOCKET, DATA, RECORDING = SCRATCH / "redis.socket", SCRATCH / "data", SCRATCH / "server.dwell"


@dataclass
class Server:
    name: str
    command: list[Word]
    ping: list[Word]
    load: list[Word]
    pid_file: Path


REDIS = Server(
    "redis",
    ["redis-server", "--port", 0, "--unixsocket", SOCKET, "--save", "", "--pidfile", "redis.pid"],
    ["redis-cli", "-s", SOCKET, "ping"],
    ["redis-benchmark", "-s", SOCKET, "-t", "set,get", "-n", 250_000, "-q"],
    SCRATCH / "redis.pid")
POSTGRESQL = Server(
    "postgresql",
    [POSTGRES / "postgres", "-D", DATA, "-k", SCRATCH, "-h", "", "-F"],
    [POSTGRES / "pg_isready", "-h", SCRATCH],
    [POSTGRES / "pgbench", "-h", SCRATCH, "-U", "bench", "-n", "-c", 8, "-T", 4, "postgres"],
    DATA / "postmaster.pid")


def start(*command: Word) -> subprocess.Popen[bytes]:
    return subprocess.Popen([str(word) for word in command], cwd=SCRATCH, stdin=subprocess.DEVNULL,
                            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def wait_until(is_ready: Callable[[], bool], process: subprocess.Popen[bytes]) -> None:
    while not is_ready():
        if process.poll() is not None:
            sys.exit(f"{process.args!r} ended with status {process.returncode}")
        time.sleep(0.05)


def start_server(server: Server, *prefix: Word) -> tuple[subprocess.Popen[bytes], int]:
    process = start(*prefix, *server.command)
    wait_until(lambda: start(*server.ping).wait() == 0, process)
    return process, int(server.pid_file.read_text().split()[0])


def kernel_times(pid: int) -> tuple[float, float]:
    """User and system seconds of a process and its descendants, ended or not."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0, 0
    own = [int(field) / os.sysconf("SC_CLK_TCK") for field in fields[11:15]]
    parts = [(own[0] + own[2], own[1] + own[3]), *(kernel_times(int(child)) for child in children)]
    return sum(part[0] for part in parts), sum(part[1] for part in parts)


def record(server: Server, recorder: list[Word], is_attached: bool) -> tuple[float, float]:
    """Returns the kernel's times for what was recorded. The server itself is never root."""
    RECORDING.unlink(missing_ok=True)
    as_user = AS_USER if is_attached or recorder[0] == DWELL else []
    process, pid = start_server(server, *([] if is_attached else [*recorder, "--"]), *as_user)
    try:
        before = (0.0, 0.0)
        if is_attached:
            attached = start(*recorder, "-p", pid)
            wait_until(RECORDING.exists, attached)
            before = kernel_times(pid)
        run(*server.load)
        time.sleep(0.1)  # for the server to reap what served the load
        after = kernel_times(pid)
        if is_attached:
            attached.send_signal(signal.SIGINT)
            attached.wait()
    finally:
        os.kill(pid, signal.SIGINT)
        process.wait()
    return after[0] - before[0], after[1] - before[1]


def judge(title: str, user: float, system: float) -> None:
    total = kernel = without_caller = unsampled = 0.0
    for line in run(DWELL, "export", "--format", "folded", RECORDING).stdout.splitlines():
        stack, microseconds = line.rsplit(" ", 1)
        seconds = float(microseconds) / 1e6
        total += seconds
        kernel += seconds * stack.endswith(("[kernel]", "_[k]"))
        without_caller += seconds * (stack == "[kernel]")
        unsampled += seconds * (stack == "[unsampled]")
    share = 100 * system / (user + system)
    show(f"{title}, functions' sum, away from /proc's {user + system:.2f} s",
         abs(100 * total / (user + system) - 100), "%", at_most=5)
    show(f"{title}, the kernel's share, away from /proc's {share:.0f}%",
         abs(100 * kernel / total - share), "points", at_most=5)
    show(f"{title}, [unsampled]", 100 * unsampled / total, "%", at_most=5)
    show(f"{title}, the kernel's time without a caller", 100 * without_caller / (kernel or 1), "%",
         at_most=10)
    print(f"{title}: {run(DWELL, 'report', '--view', 'summary', RECORDING).stdout.splitlines()[0]}")


def create_database() -> None:
    run(*AS_USER, POSTGRES / "initdb", "--no-sync", "-U", "bench", DATA)
    process, pid = start_server(POSTGRESQL, *AS_USER)
    run(POSTGRES / "pgbench", "-h", SCRATCH, "-U", "bench", "-i", "-s", 4, "postgres")
    os.kill(pid, signal.SIGINT)
    process.wait()


def main() -> None:
    need("redis-server", "redis-benchmark", str(POSTGRES / "pgbench"))
    SCRATCH.chmod(0o777)
    for file in [BUILD / "dwell", *BUILD.glob("*.so*")]:
        shutil.copy(file, SCRATCH)
    for folder in BUILD.glob("lib*/"):
        shutil.copytree(folder, SCRATCH / folder.name)
    for server, source, how, user, option in itertools.product(
            (REDIS, POSTGRESQL), ("perf", "ptrace"), ("launched", "attached"),
            ("user", "root") if AS_USER else ("user",), ("default", "--no-waits", "--locks")):
        words = [server.name, source, how, user, option]
        if not set(sys.argv[1:]) <= set(words) or (how, option) == ("attached", "--locks"):
            continue
        if server is POSTGRESQL and not DATA.exists():
            create_database()
        recorder = [*(AS_USER if user == "user" else []), DWELL, "record", "-o", RECORDING,
                    "--source", source, *([] if option == "default" else [option])]
        judge(" ".join(words), *record(server, recorder, how == "attached"))


main()
