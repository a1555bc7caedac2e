"""What a sample costs the program and the recorder, and what starting costs."""

import re
import statistics
import subprocess
import time

from harness import (DWELL, PROGRAMS, SCRATCH, Word, bare_events, build, medians, need,
                     recorder_of, report, run, run_chosen, show, show_ratio)

RECORD: list[Word] = [DWELL, "record"]
PERF: list[Word] = ["perf", "record", "-q", "-N", "-F", 1000]
PERF_DWARF: list[Word] = [*PERF, "--call-graph", "dwarf"]


def interruption() -> None:
    gaps = build("workloads/gaps.c")
    prefixes = [[], [*RECORD, "--"], [*PERF, "--"], [*PERF_DWARF, "--"], bare_events("-s", 65000)]
    alone, ours, bare, with_stacks, floor = medians(
        [lambda prefix=prefix: run(*prefix, gaps, 1000).truth("stolen_us") / 1000
         for prefix in prefixes], 15)
    what = "interruption for each sample"
    show_ratio(what, ours - alone, "bare perf", bare - alone, "us", at_most=1.25)
    show_ratio(what, ours - alone, "perf with DWARF stacks", with_stacks - alone, "us")
    show_ratio(what, ours - alone, "the kernel's copy of the stack alone", floor - alone, "us")


def steady_cpu_us(*command: Word) -> float:
    """The recorder's own CPU time for each millisecond, and so each sample, of a busy program.

    It is the median of three seconds, since a library's debug information is read in any one."""
    with subprocess.Popen([str(word) for word in command], cwd=SCRATCH, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as recorder:
        time.sleep(0.7)
        its_cpu_clock = ~recorder_of(recorder.pid) << 3 | 2
        seconds = []
        for _ in range(3):
            before = time.clock_gettime(its_cpu_clock)
            time.sleep(1)
            seconds.append(time.clock_gettime(its_cpu_clock) - before)
        return statistics.median(seconds) * 1000


def recorder_cpu() -> None:
    program: list[Word] = ["--", build("workloads/gaps.c"), 3900]
    ours, theirs, floor = medians(
        [lambda prefix=prefix: steady_cpu_us(*prefix, *program)
         for prefix in ([*RECORD, "--no-probe"], PERF_DWARF, bare_events("-s", 65000, "-r"))], 3)
    what = "recorder CPU for each sample"
    show_ratio(what, ours, "perf with DWARF stacks", theirs, "us", at_most=0.8)
    show_ratio(what, ours, "waking, copying and reading /proc alone", floor, "us")


def losses() -> None:
    program: list[Word] = ["-F", 10000, "--", build("recording/crowd.c"), 2, 1, 3_000_000]

    def ours() -> float:
        run(*RECORD, *program)
        return float(report()["summary"]["lost_samples"])

    def perfs(*options: Word) -> float:
        run("perf", "record", "-q", "-N", *options, *program)
        counts = run("perf", "report", "--stats").stdout
        return float(sum(map(int, re.findall(r"LOST_SAMPLES events: +(\d+)$", counts, re.M))))

    lost, bare, with_stacks = medians([ours, perfs, lambda: perfs("--call-graph", "dwarf")])
    show(f"lost of about 60,000 samples at 10 kHz on two threads (bare perf {bare:.0f}, "
         f"with DWARF stacks {with_stacks:.0f})", lost, at_most=0)


def start_up() -> None:
    ours, theirs = medians([lambda prefix=prefix: run(*prefix, "--", "true").wall_s * 1000
                            for prefix in (RECORD, PERF_DWARF)], 7)
    show_ratio("recording true", ours, "perf", theirs, "ms", at_most=0.1)


def storm() -> None:
    script: list[Word] = ["sh", PROGRAMS / "workloads/storm.sh", 1000]
    timed: list[Word] = ["bash", "-c", 'TIMEFORMAT="truth seconds %R"; { time "$@"; } 2>&1', "", *script]
    alone, ours, bare = medians([lambda prefix=prefix: run(*prefix, *timed).truth("seconds")
                                 for prefix in ([], [*RECORD, "--"], [*PERF, "--"])], 15)
    show_ratio("storm.sh, its own time", ours, "alone", alone, "s", at_most=1.1)
    show_ratio("storm.sh, its own time", ours, "under bare perf", bare, "s")
    ours, theirs = medians([lambda prefix=prefix: run(*prefix, "--", *script).wall_s
                            for prefix in ([DWELL], PERF_DWARF)])
    show_ratio("storm.sh with its summary", ours, "perf recording only", theirs, "s", at_most=1)


need("perf")
run_chosen(interruption, recorder_cpu, losses, start_up, storm)
