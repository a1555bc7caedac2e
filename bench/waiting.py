"""What default recording costs programs that switch all the time, or have many threads."""

import contextlib
import re
import socket
import subprocess
import time
from collections.abc import Callable, Iterator

from harness import (DWELL, SCRATCH, Word, bare_events, bare_stops, build, medians, need, run,
                     run_chosen, show, show_ratio)

RECORD: list[Word] = [DWELL, "record", "--"]
BY_PTRACE: list[Word] = [DWELL, "record", "--source", "ptrace", "--"]
PERF_SWITCHES: list[Word] = ["perf", "record", "-q", "-N", "-F", 1000, "--switch-events", "--"]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as finder:
        return int(finder.getsockname()[1])


@contextlib.contextmanager
def serving(*command: Word) -> Iterator[None]:
    with subprocess.Popen([str(word) for word in command], cwd=SCRATCH, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL):
        time.sleep(0.3)
        yield


def redis_rate(prefix: list[Word]) -> float:
    port = free_port()
    with serving(*prefix, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""):
        table = run("redis-benchmark", "-p", port, "-t", "set", "-n", 50_000, "--csv").stdout
        run("redis-cli", "-p", port, "shutdown", "nosave")
    return float(table.splitlines()[1].split(",")[1].strip('"'))


def nginx_rate(prefix: list[Word]) -> float:
    port = free_port()
    paths = " ".join(f"{kind}_temp_path {SCRATCH};"
                     for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (SCRATCH / "nginx.conf").write_text(f"""
        daemon off; pid {SCRATCH}/nginx.pid; events {{}}
        http {{ {paths} access_log off; server {{ listen 127.0.0.1:{port}; return 200 small; }} }}""")
    server: list[Word] = ["nginx", "-p", SCRATCH, "-e", "errors.log", "-c", SCRATCH / "nginx.conf"]
    with serving(*prefix, *server):
        table = run("wrk", "-t", 1, "-c", 50, "-d", "1s", f"http://127.0.0.1:{port}/").stdout
        run(*server, "-s", "stop")
    return float(re.findall(r"Requests/sec: +(\S+)", table)[0])


def under_load(server: str, rate: Callable[[list[Word]], float]) -> None:
    alone, by_perf, clock, events, by_ptrace, stops = medians(
        [lambda prefix=prefix: rate(prefix) / 1000
         for prefix in ([], RECORD, bare_events(), bare_events("-w", "-s", 65000), BY_PTRACE,
                        bare_stops())], 15)
    show_ratio(f"{server}, requests", by_perf, "alone", alone, "k/s", at_least=0.97)
    show(f"{server}, requests under a bare clock", clock / alone, "of alone")
    show(f"{server}, requests under dwell's events, unread", events / alone, "of alone")
    show_ratio(f"{server}, requests under ptrace", by_ptrace, "alone", alone, "k/s", at_least=0.93)
    show(f"{server}, requests under bare stops", stops / alone, "of alone")


def redis() -> None:
    under_load("redis-server", redis_rate)


def nginx() -> None:
    under_load("nginx", nginx_rate)


def ping_pong() -> None:
    # On one core each turn is one switch. The work in a turn is tuned to give 100,000 a second.
    program: list[Word] = ["taskset", "-c", 0, build("recording/ping_pong.c"), 1000]
    spins = 10_000
    for _ in range(4):
        spins = int(spins * run(*program, spins).truth("rate") / 100_000)
    ours, alone, theirs, clock, events = medians(
        [lambda prefix=prefix: run(*prefix, *program, spins).truth("rate") / 1000
         for prefix in (RECORD, [], PERF_SWITCHES, bare_events(), bare_events("-w", "-s", 65000))], 15)
    show_ratio("ping-pong, switches", ours, "alone", alone, "k/s", at_least=0.9)
    show_ratio("ping-pong, switches", ours, "bare perf with switch records", theirs, "k/s")
    show("ping-pong, switches under a bare clock", clock / alone, "of alone")
    show("ping-pong, switches under dwell's events, unread", events / alone, "of alone")


def crowd() -> None:
    run(*RECORD, build("recording/crowd.c"), 2000, 1, 1500)
    show("recording of 2,000 threads", (SCRATCH / "profile.dwell").stat().st_size / 1024, "KB")


need("perf", "redis-server", "redis-benchmark", "nginx", "wrk")
run_chosen(redis, nginx, ping_pong, crowd)
