"""--heap beside heaptrack: its cost, the recording's size, the recorder's memory, and its shares.

Words on the command line keep only those parts, of `loop`, `compiler`, `redis`, `memory` and
`shares`."""

import collections
import contextlib
import math
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import (DWELL, SCRATCH, SOURCE, Word, bare_events, build, need, recorder_of, report, run,
                     run_chosen, show, show_ratio)

OURS, THEIRS, LEAN = SCRATCH / "heap.dwell", SCRATCH / "heaptrack.zst", SCRATCH / "lean.dwell"
HEAP: list[Word] = [DWELL, "record", "--heap", "-o", OURS, "--"]
LEAN_OPTIONS = "-F 100 --no-waits"
LEAN_HEAP: list[Word] = [DWELL, "record", "--heap", *LEAN_OPTIONS.split(), "-o", LEAN, "--"]
# heaptrack 1.4 has been seen to take all memory while it reads a run of g++ -O1.
HEAPTRACK: list[Word] = ["prlimit", f"--as={3 << 30}", "heaptrack", "-o", THEIRS.with_suffix("")]
REDIS_TURNS = 45
CORE, OTHER_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))


def compare_times(what: str, ratios_under: Callable[[list[Word]], list[float]], goal: float) -> None:
    """Shows the median of each tool's ratios to the time alone, with its 95% interval, or their
    range where they are few."""
    for name, tool in [("the kernel's part of sampling the time", bare_events("-s", 65000, "-w")),
                       (f"--heap {LEAN_OPTIONS}", LEAN_HEAP), ("--heap", HEAP)]:
        ratios = sorted(ratios_under(tool))
        outside = max(0, int(len(ratios) / 2 - math.sqrt(len(ratios))))
        show(f"{what}, {name} ({ratios[outside]:.3f} to {ratios[-1 - outside]:.3f})",
             statistics.median(ratios), "times alone", at_most=goal if tool is HEAP else None)


def compare_recordings(what: str, seconds: Callable[[list[Word]], float]) -> None:
    """From one undisturbed run under each tool."""
    seconds(LEAN_HEAP)
    show(f"{what}, one run under heaptrack", seconds(HEAPTRACK) / seconds(HEAP), "times --heap")
    show(f"{what}, CPU time in and under the agent",
         sum(row["total_pct"] for row in report("--view", "modules", OURS)["rows"]
             if row["name"] == "libdwell-agent.so"), "%")
    for name, path, goal in ("size", OURS, 0.1), (f"size with {LEAN_OPTIONS}", LEAN, None):
        show_ratio(f"{what}, {name}", path.stat().st_size / 1024, "heaptrack",
                   THEIRS.stat().st_size / 1024, "KB", at_most=goal)


def side_by_side(command: list[Word], tool: list[Word], rounds: int) -> list[float]:
    """The ratios of the CPU time under the tool to that of a copy which runs alone. The two share
    one core, so however the machine's speed changes, it does so for both."""
    def cpu_seconds(prefix: list[Word]) -> float:
        done = run(*prefix, "taskset", "-c", CORE, "bash", "-c", 'time "$@"', "bash", *command,
                   env={"TIMEFORMAT": "%3U %3S"})
        return sum(map(float, done.stderr.split()[:2]))

    with ThreadPoolExecutor(2) as pool:
        pairs = [list(pool.map(cpu_seconds, [tool, []])) for _ in range(rounds)]
    return [under / alone for under, alone in pairs]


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
    what, program = "31 million malloc(64) and free", build("heap/pairs.c")
    compare_times(what, lambda tool: side_by_side([program], tool, 5), 1.5)
    compare_recordings(what, lambda tool: run(*tool, program).truth("seconds"))


def compiler() -> None:
    """heaptrack does not follow children, so both are given the compiler proper."""
    command: list[Word] = [run("g++", "-print-prog-name=cc1plus").stdout.strip(), "-quiet", "-O0",
                           "-fpreprocessed", "compile.ii", "-o", "compile.s"]
    run("g++", "-E", SOURCE / "bench/inputs/compile.cpp", "-o", "compile.ii")
    compare_times("g++ -O0", lambda tool: side_by_side(command, tool, 3), 1.03)
    compare_recordings("g++ -O0", lambda tool: run(*tool, *command).wall_s)
    compare_shares("g++ -O0", "ggc_internal_alloc")


@contextlib.contextmanager
def redis_server(tool: list[Word]) -> Iterator[Callable[[int, int], float]]:
    """Gives a function that times a load, whose client has the other core."""
    socket = SCRATCH / ("recorded.socket" if tool else "alone.socket")
    command = [*tool, "redis-server", "--port", 0, "--unixsocket", socket, "--save", ""]
    with subprocess.Popen([str(word) for word in command], cwd=SCRATCH, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as server:
        while not (found := re.search(r"process_id:(\d+)",
                                      run("redis-cli", "-s", socket, "info", check=False).stdout)):
            if server.poll() is not None:
                sys.exit(f"{command[0]} ended with status {server.returncode}")
            time.sleep(0.05)
        os.sched_setaffinity(int(found[1]), {CORE})
        try:
            yield lambda pipeline, requests: run(
                "taskset", "-c", OTHER_CORE, "redis-benchmark", "-s", socket, "-t", "set,lpush,hset",
                "-r", 100_000, "-d", 100, "-n", requests, "-P", pipeline, "-q").wall_s
        finally:
            run("redis-cli", "-s", socket, "shutdown")


def redis() -> None:
    def in_turns(tool: list[Word], pipeline: int, requests: int) -> list[float]:
        """Each short load is set against the mean of those before and after it, on a server alone."""
        with redis_server([]) as load_alone, redis_server(tool) as load:
            alone, ratios = load_alone(pipeline, requests), []
            for _ in range(REDIS_TURNS):
                before, under, alone = alone, load(pipeline, requests), load_alone(pipeline, requests)
                ratios.append(2 * under / (before + alone))
        return ratios

    def whole_run(tool: list[Word], pipeline: int, requests: int) -> float:
        with redis_server(tool) as load:
            return load(pipeline, requests)

    compare_times("redis-server", lambda tool: in_turns(tool, 1, 2000), 1.03)
    compare_recordings("redis-server", lambda tool: whole_run(tool, 1, 100_000))
    compare_times("redis-server, pipelined", lambda tool: in_turns(tool, 16, 16_000), 1.03)
    compare_recordings("redis-server, pipelined", lambda tool: whole_run(tool, 16, 300_000))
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
run_chosen(loop, compiler, redis, memory, shares)
