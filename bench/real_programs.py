"""Whole stacks, size and the wait for the summary, beside perf with DWARF stacks."""

import random
import re
import time

from harness import DWELL, SCRATCH, SOURCE, Word, need, report, run, show, show_ratio

INPUTS = SOURCE / "bench" / "inputs"
PERF: list[Word] = ["perf", "record", "-q", "-N", "-F", 1000, "--call-graph", "dwarf", "--"]
ROOTS = re.compile(r"\b(_start|__libc_start_main\w*|_*clone3?|start_thread|_dl_start\w*)\b")


def perf_whole_percent() -> float:
    stacks = run("perf", "script", "--no-inline", "-F", "ip,sym").stdout.strip().split("\n\n")
    return 100 * sum(bool(ROOTS.search(stack)) for stack in stacks) / len(stacks)


def measure(name: str, *command: Word) -> None:
    # The shell notes the time at which the program ended.
    noted: list[Word] = ["sh", "-c", '"$@" >/dev/null; date +%s.%N', "sh", *command]
    ended = float(run(DWELL, "--", *noted).stdout)
    show(f"{name}, from its exit to the summary", time.time() - ended, "s", at_most=0.3)
    summary = report()["summary"]
    run(*PERF, *noted)
    whole = 100 * (1 - summary["stacks_truncated"] / summary["samples"])
    show(f"{name}, stacks that reach their root (perf {perf_whole_percent():.1f}%)", whole, "%",
         at_least=99.5)
    show_ratio(f"{name}, size", (SCRATCH / "profile.dwell").stat().st_size / 1024, "perf",
               (SCRATCH / "perf.data").stat().st_size / 1024, "KB", at_most=1 / 100)


need("perf", "sqlite3", "g++", "xz")
words = random.Random(1)
(SCRATCH / "text").write_text(" ".join(f"{int(words.paretovariate(0.3)):x}" for _ in range(2_500_000)))
measure("sqlite3", "sqlite3", ":memory:", f".read {INPUTS / 'query.sql'}")
measure("g++ -O2", "g++", "-O2", "-c", INPUTS / "compile.cpp", "-o", "compiled.o")
measure("xz -T2", "xz", "-T2", "--block-size=2MiB", "-c", "text")
