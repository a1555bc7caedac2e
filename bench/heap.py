"""--heap beside heaptrack: its cost, the recording's size, the recorder's memory, and its shares.

Words on the command line keep only those parts, of `loop`, `compiler`, `redis`, `memory` and
`shares`."""

import collections
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from harness import (DWELL, SCRATCH, SOURCE, Word, build, medians, need, recorder_of, report, run,
                     show, show_ratio)

OURS, THEIRS = SCRATCH / "heap.dwell", SCRATCH / "heaptrack.zst"
ALONE: list[Word] = []
TIME: list[Word] = [DWELL, "record", "-o", SCRATCH / "time.dwell", "--"]
HEAP: list[Word] = [DWELL, "record", "--heap", "-o", OURS, "--"]
# heaptrack 1.4 has been seen to take all memory while it reads a run of g++ -O1.
HEAPTRACK: list[Word] = ["prlimit", f"--as={3 << 30}", "heaptrack", "-o", THEIRS.with_suffix("")]
SOCKET = SCRATCH / "redis.socket"


def compare_times(what: str, seconds: Callable[[list[Word]], float], goal: float, rounds: int) -> None:
    alone, timed, ours = medians([lambda: seconds(ALONE), lambda: seconds(TIME), lambda: seconds(HEAP)],
                                 rounds)
    show(f"{what}, against its time alone (heaptrack {seconds(HEAPTRACK) / alone:.3g})", ours / alone,
         "times", at_most=goal)
    show(f"{what}, against a recording without --heap", ours / timed, "times")
    show(f"{what}, CPU time in and under the agent",
         sum(row["total_pct"] for row in report("--view", "modules", OURS)["rows"]
             if row["name"] == "libdwell-agent.so"), "%")
    show_ratio(f"{what}, size", OURS.stat().st_size / 1024, "heaptrack", THEIRS.stat().st_size / 1024,
               "KB", at_most=0.1)


def our_shares(metric: str, mapper: str = "") -> dict[str, float]:
    """Leaves out what `mapper` allocates itself."""
    folded = run(DWELL, "export", "--format", "folded", "--no-inline", "--metric", metric, OURS).stdout
    return shares_of("\n".join(line for line in folded.splitlines() if f";{mapper} " not in line))


def shares_of(folded: str) -> dict[str, float]:
    """The percentage under each function, by its bare name."""
    sums: dict[str, float] = collections.defaultdict(float)
    whole = 0.0
    for line in folded.splitlines():
        stack, weight = line.rsplit(" ", 1)
        whole += float(weight)
        for name in {re.split(r"[ (]", frame)[0] for frame in stack.split(";")}:
            sums[name] += float(weight)
    return {name: 100 * weight / whole for name, weight in sums.items()}


def compare_shares(what: str, mapper: str = "") -> None:
    """heaptrack does not see mmap, so the function that calls that is left out."""
    for metric in "allocations", "peak":
        folded = SCRATCH / "heaptrack.folded"
        run("heaptrack_print", "-p", 0, "-a", 0, "-T", 0, "--merge-backtraces", 0,
            "--flamegraph-cost-type", metric, "-F", folded, THEIRS)
        ours, theirs = our_shares(metric, mapper), shares_of(folded.read_text())
        both = [name for name in theirs if name in ours and theirs[name] >= 5]
        errors = sorted(abs(ours[name] - theirs[name]) for name in both)
        show(f"{what}, {metric}, {len(both)} functions over 5%, away from heaptrack's share "
             f"(at most {errors[-1]:.1f})", errors[len(errors) // 2], "points", at_most=3)


def loop() -> None:
    program = build("heap/pairs.c")
    compare_times("31 million malloc(64) and free",
                  lambda tool: run(*tool, program).truth("seconds"), 1.5, 9)


def compiler() -> None:
    """heaptrack does not follow children, so both are given the compiler proper."""
    command = [run("g++", "-print-prog-name=cc1plus").stdout.strip(), "-quiet", "-O0", "-fpreprocessed",
               "compile.ii", "-o", "compile.s"]
    run("g++", "-E", SOURCE / "bench/inputs/compile.cpp", "-o", "compile.ii")

    def seconds(tool: list[Word]) -> float:
        if tool is HEAPTRACK:
            return run(*tool, *command).wall_s
        return float(run(*tool, "bash", "-c", 'time "$@"', "bash", *command,
                         env={"TIMEFORMAT": "%R"}).stderr.split()[0])

    compare_times("g++ -O0", seconds, 1.03, 5)
    compare_shares("g++ -O0", "ggc_internal_alloc")


def serve(tool: list[Word], pipeline: int, requests: int) -> float:
    """Seconds for the load."""
    command = [*tool, "redis-server", "--port", 0, "--unixsocket", SOCKET, "--save", ""]
    with subprocess.Popen([str(word) for word in command], cwd=SCRATCH, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as server:
        while run("redis-cli", "-s", SOCKET, "ping", check=False).stdout != "PONG\n":
            if server.poll() is not None:
                sys.exit(f"{command[0]} ended with status {server.returncode}")
            time.sleep(0.05)
        seconds = run("redis-benchmark", "-s", SOCKET, "-t", "set,lpush,hset", "-r", 100_000, "-d", 100,
                      "-n", requests, "-P", pipeline, "-q").wall_s
        run("redis-cli", "-s", SOCKET, "shutdown")
    return seconds


def redis() -> None:
    compare_times("redis-server", lambda tool: serve(tool, 1, 100_000), 1.03, 7)
    compare_times("redis-server, pipelined", lambda tool: serve(tool, 16, 300_000), 1.03, 7)
    compare_shares("redis-server")


def memory() -> None:
    program = build("heap/pairs.c")

    def peak_mb(pairs: int) -> float:
        command = [str(word) for word in [*HEAP, program, pairs, 3000]]
        peak_kb = 0
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as front:
            while front.poll() is None:
                try:
                    status = Path(f"/proc/{recorder_of(front.pid)}/status").read_text()
                except OSError:
                    continue
                peak_kb = max([peak_kb, *map(int, re.findall(r"RssAnon:\s+(\d+)", status))])
                time.sleep(0.05)
        return peak_kb / 1024

    show_ratio("the recorder's memory after 400 million blocks", peak_mb(400_000_000),
               "after 50 million", peak_mb(50_000_000), "MB", at_most=1.2)


def shares() -> None:
    done = run(*HEAP, build("heap/shares.c"), 2000)
    names = "small", "middling", "large"
    whole = sum(map(done.truth, names))
    for metric in "allocated", "live", "peak":
        found = our_shares(metric)
        show(f"60, 30 and 10% of the bytes, {metric}, the largest error",
             max(abs(found[name] - 100 * done.truth(name) / whole) for name in names), "points",
             at_most=5)


need("heaptrack", "heaptrack_print", "g++", "redis-server", "redis-benchmark")
for part in loop, compiler, redis, memory, shares:
    if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
        part()
