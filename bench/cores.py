"""What dwell does on many CPUs, as far as a small machine can show it."""

import re
import statistics

from harness import (DWELL, SCRATCH, SOURCE, Word, bare_events, build, need, report, run,
                     run_chosen, show, show_ratio)

HERE = SOURCE / "bench"


def new_thread() -> None:
    """The program is bound to one CPU, and the events of 63 more are opened on another."""
    spawner: list[Word] = ["taskset", "-c", 0, build("recording/spawner.c"), 1000]
    library = build("recording/many_cpus.c", "-shared", "-fPIC")
    many: list[Word] = ["env", f"LD_PRELOAD={library}", "MANY_CPUS=64"]
    prefixes: list[list[Word]] = [[], bare_events("-n", 64), [*many, DWELL, "record", "--"],
                                  ["taskset", "-c", 0, DWELL, "record", "--"]]
    rounds = [[run(*prefix, *spawner) for prefix in prefixes] for _ in range(7)]
    for when, truth in ("in the first half second", "early_us"), ("after it", "late_us"):
        alone, floor, ours, bound = (statistics.median(done.truth(truth) for done in runs)
                                     for runs in zip(*rounds))
        what = f"a new thread with the events of 64 CPUs, {when}"
        show_ratio(what, ours, "alone", alone, "us", at_most=2)
        show_ratio(what, ours, "one event for each CPU", floor, "us")
        show_ratio(f"a new thread that is bound to one CPU, {when}", bound, "alone", alone, "us")


def replay(title: str, cores: int, hertz: int, *program: Word) -> None:
    library = build("recording/replayed_cpus.c", "-shared", "-fPIC")
    run("env", f"LD_PRELOAD={library}", f"MANY_CPUS={cores + 1}", DWELL, "record", "-F", hertz, "--",
        *program, check=False)
    truth = {name: float(value) for name, value in
             re.findall(r"truth (\S+) (\S+)", (SCRATCH / "replayed.txt").read_text())}
    by_thread = report("--view", "threads", "--ignore", r"^\[unsampled\]$", "--limit", 1000)["rows"]
    threads = [row for row in by_thread if row["tid"] >= 5_000_000]
    samples, sampled_us = (sum(row[field] for row in threads) for field in ("samples", "total_us"))
    what = f"{cores} replayed cores at {hertz} Hz, {title}"
    show(f"{what}, offered", truth["offered"] / truth["seconds"] / 1000, "k/s")
    show(f"{what}, lost", truth["lost"], at_most=0)
    show(f"{what}, kept", 100 * samples / truth["offered"], "%")
    show(f"{what}, sum of the samples over the time offered", sampled_us / truth["offered_us"])
    show(f"{what}, recorder CPU for each kept sample", truth["recorder_us"] / samples, "us")


def replays() -> None:
    query = f".read {HERE / 'inputs/query.sql'}"
    replay("4 frames", 256, 1000, build("workloads/shares.c"), 60_000)
    # 2,500 Hz is the rate of the clock and the default counters together.
    for cores, hertz in ((64, 1000), (256, 1000), (256, 2500)):
        replay("sqlite3", cores, hertz, "sqlite3", ":memory:", query, query)


need("sqlite3", "taskset")
run_chosen(new_thread, replays)
