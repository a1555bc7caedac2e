"""Reading one perf.data with DWARF stacks, beside perf's own report of it."""

from harness import DWELL, SCRATCH, SOURCE, Word, medians, need, run, show_ratio

INPUTS = SOURCE / "bench" / "inputs"
HOME = {"HOME": str(SCRATCH)}


def measure(name: str, *command: Word) -> None:
    run("perf", "record", "-q", "-N", "-F", 1000, "--call-graph", "dwarf", "--", *command, env=HOME)
    ours, theirs = medians([lambda: run(DWELL, "report", "perf.data").wall_s,
                            lambda: run("perf", "report", "--stdio", "--no-inline", env=HOME).wall_s])
    show_ratio(f"perf.data of {name}, report with inlined frames", ours, "perf report --no-inline",
               theirs, "s", at_most=1 / 3)


need("perf", "g++", "sqlite3")
measure("g++ -O2", "g++", "-O2", "-c", INPUTS / "compile.cpp", "-o", "compiled.o")
measure("sqlite3", "sqlite3", ":memory:", f".read {INPUTS / 'query.sql'}")
