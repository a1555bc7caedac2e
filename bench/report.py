"""The speed of dwell report: on a compile beside perf report, and on ten million samples."""

from harness import BUILD, DWELL, SOURCE, Word, medians, need, report, run, show, show_ratio

INPUTS = SOURCE / "bench" / "inputs"
COMPILE: list[Word] = ["g++", "-O2", "-c", INPUTS / "compile.cpp", "-o", "out.o"]

need("perf", "g++", "sqlite3")
run(DWELL, "record", "-o", "compile.dwell", "--", *COMPILE)
run("perf", "record", "-q", "-N", "-F", 1000, "--call-graph", "dwarf", "--", *COMPILE)
ours, theirs = medians([lambda: run(DWELL, "report", "compile.dwell").wall_s,
                        lambda: run("perf", "report", "--no-inline", "--stdio").wall_s], rounds=3)
show_ratio("report on g++, with inlined frames", ours, "perf report --no-inline", theirs, "s",
           at_most=0.1)

run("cmake", "--build", BUILD, "--target", "lengthen")
run(DWELL, "record", "-o", "query.dwell", "--", "sqlite3", ":memory:", f".read {INPUTS / 'query.sql'}")
run(BUILD / "lengthen", "query.dwell", "short.dwell", 1_000_000)
run(BUILD / "lengthen", "query.dwell", "long.dwell", 10_000_000)
samples = report("--limit", 1, "long.dwell")["summary"]["samples"]
for view in ["functions", "tree", "summary"]:
    done = run(DWELL, "report", "--view", view, "long.dwell")
    show(f"--view {view} of {samples:,} samples", done.wall_s, "s",
         at_most=1 if view == "summary" else 2)
    show(f"--view {view} of {samples:,} samples, peak memory", done.peak_mb, "MB", at_most=500)
long, short = medians([lambda: run(DWELL, "report", "long.dwell").wall_s,
                       lambda: run(DWELL, "report", "short.dwell").wall_s], rounds=3)
show_ratio("report of ten times the samples", long, "a tenth of them", short, "s", at_most=12)
