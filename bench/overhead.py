"""What a sample costs the program and the recorder, and what starting costs."""

import subprocess
import time

from harness import (DWELL, PROGRAMS, SCRATCH, Word, build, medians, need, report, run, show,
                     show_ratio)

RECORD: list[Word] = [DWELL, "record"]
PERF: list[Word] = ["perf", "record", "-q", "-N", "-F", 1000]
PERF_DWARF: list[Word] = [*PERF, "--call-graph", "dwarf"]


def interruption() -> None:
    gaps = build("workloads/gaps.c")
    alone, ours, theirs = medians([lambda prefix=prefix: run(*prefix, gaps, 1000).truth("stolen_us")
                                   for prefix in ([], [*RECORD, "--"], [*PERF, "--"])], 7)
    show_ratio("interruption for each sample", (ours - alone) / 1000, "bare perf",
               (theirs - alone) / 1000, "us", at_most=1.2)


def steady_cpu_us(*command: Word) -> float:
    """The recorder's own CPU time for each millisecond, and so each sample, of a busy program."""
    with subprocess.Popen([str(word) for word in command], cwd=SCRATCH, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as recorder:
        its_cpu_clock = ~recorder.pid << 3 | 2
        time.sleep(1.5)
        before = time.clock_gettime(its_cpu_clock)
        time.sleep(2)
        return (time.clock_gettime(its_cpu_clock) - before) / 2 * 1000


def recorder_cpu() -> None:
    program: list[Word] = ["--", build("workloads/gaps.c"), 3800]
    ours, theirs = medians([lambda: steady_cpu_us(*RECORD, "--no-probe", *program),
                            lambda: steady_cpu_us(*PERF_DWARF, *program)], 3)
    show_ratio("recorder CPU for each sample", ours, "perf with DWARF stacks", theirs, "us",
               at_most=0.5)


def losses() -> None:
    run(*RECORD, "-F", 10000, "--", build("recording/crowd.c"), 2, 1, 3_000_000)
    summary = report()["summary"]
    show(f"lost of {summary['samples']} samples at 10 kHz on two threads", summary["lost_samples"],
         at_most=0)


def start_up() -> None:
    ours, theirs = medians([lambda prefix=prefix: run(*prefix, "--", "true").wall_s * 1000
                            for prefix in (RECORD, PERF_DWARF)], 7)
    show_ratio("recording true", ours, "perf", theirs, "ms", at_most=0.1)


def storm() -> None:
    alone, recorded, summarised, theirs = medians(
        [lambda prefix=prefix: run(*prefix, "sh", PROGRAMS / "workloads/storm.sh", 1000).wall_s
         for prefix in ([], [*RECORD, "--"], [DWELL, "--"], [*PERF_DWARF, "--"])], 7)
    show_ratio("storm.sh, recorded", recorded, "alone", alone, "s", at_most=1.1)
    show_ratio("storm.sh with its summary", summarised, "perf recording only", theirs, "s", at_most=1)


need("perf")
for measure in (interruption, recorder_cpu, losses, start_up, storm):
    measure()
