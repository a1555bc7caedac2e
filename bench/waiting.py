"""What default recording costs programs that switch all the time, or have many threads."""

import socket
import subprocess
import time

from harness import DWELL, SCRATCH, Word, build, medians, need, run, show, show_ratio

RECORD: list[Word] = [DWELL, "record", "--"]
PERF_SWITCHES: list[Word] = ["perf", "record", "-q", "-N", "-F", 1000, "--switch-events", "--"]


def redis_rate(prefix: list[Word]) -> float:
    with socket.create_server(("127.0.0.1", 0)) as finder:
        port = finder.getsockname()[1]
    server = [*prefix, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with subprocess.Popen([str(word) for word in server], cwd=SCRATCH, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL):
        time.sleep(0.5)
        table = run("redis-benchmark", "-p", port, "-t", "set", "-n", 150_000, "--csv").stdout
        run("redis-cli", "-p", port, "shutdown", "nosave")
    return float(table.splitlines()[1].split(",")[1].strip('"'))


def redis() -> None:
    ours, alone = medians([lambda: redis_rate(RECORD), lambda: redis_rate([])], 15)
    show_ratio("redis-server, requests", ours / 1000, "alone", alone / 1000, "k/s", at_least=0.95)


def ping_pong() -> None:
    # On one core each turn is one switch. The work in a turn is tuned to give 100,000 a second.
    program: list[Word] = ["taskset", "-c", 0, build("recording/ping_pong.c"), 1000]
    spins = 10_000
    for _ in range(4):
        spins = int(spins * run(*program, spins).truth("rate") / 100_000)
    ours, alone, theirs = medians(
        [lambda prefix=prefix: run(*prefix, *program, spins).truth("rate") / 1000
         for prefix in (RECORD, [], PERF_SWITCHES)], 15)
    show_ratio("ping-pong, switches", ours, "alone", alone, "k/s", at_least=0.85)
    show_ratio("ping-pong, switches", ours, "bare perf with switch records", theirs, "k/s")


def crowd() -> None:
    run(*RECORD, build("recording/crowd.c"), 2000, 1, 1500)
    show("recording of 2,000 threads", (SCRATCH / "profile.dwell").stat().st_size / 1024, "KB")


need("perf", "redis-server", "redis-benchmark")
for measure in (redis, ping_pong, crowd):
    measure()
