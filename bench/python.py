"""What sampling Python's frames with the native ones costs a script, beside py-spy, and whether the
stacks are true.

Words on the command line keep only those parts, of `cost`, `peer`, `paths` and `shares`."""

import math
import re
import statistics
from collections.abc import Sequence

from harness import (BUILD, DWELL, SOURCE, Run, Word, bare_stops, medians, need, report, run,
                     run_chosen, show)

PYTHON = "/usr/bin/python3"
SOURCES = "auto", "ptrace"
STEPS = 800_000


def descend(profiler: list[Word], steps: int) -> Run:
    return run(*profiler, PYTHON, SOURCE / "bench/programs/descent.py", steps, check=False)


def lowest_tenth(runs: Sequence[Run]) -> float:
    """Of the stretches. A host that gives the core's other half away slows some by two thirds."""
    stretches = [float(ns) for done in runs for ns in re.findall(r"^stretch (.*)", done.stdout, re.M)]
    return statistics.quantiles(stretches, n=10)[0]


def cost() -> None:
    profilers = {f"--source {source}": [DWELL, "record", "--source", source, "-o", source, "--"]
                 for source in SOURCES} | {"bare stops": bare_stops()}
    alone, *others = zip(*([descend(profiler, STEPS) for profiler in ([], *profilers.values())]
                           for _ in range(21)))
    for (name, profiler), runs in zip(profilers.items(), others):
        pairs = list(zip(alone, runs))
        for what, ratio in {
                "whole runs": statistics.median(b.truth("seconds") / a.truth("seconds")
                                                for a, b in pairs),
                "its quickest stretches": lowest_tenth(runs) / lowest_tenth(alone),
                "its pauses": statistics.median((1 - a.truth("paused")) / (1 - b.truth("paused"))
                                                for a, b in pairs)}.items():
            show(f"a script 30 frames deep, {name}, by {what}", ratio, "times alone",
                 at_most=1.08 if DWELL in profiler else None)
    for source in SOURCES:
        show(f"the rate, --source {source}", report(source)["summary"]["rate_hz"], "Hz", at_least=900)


def peer() -> None:
    spy = BUILD / "py-spy/bin/py-spy"
    if not spy.exists():
        need("micromamba")
        run("micromamba", "create", "--yes", "--prefix", spy.parents[1], "--override-channels",
            "--channel", "conda-forge", "py-spy")
    command: list[Word] = [spy, "record", "--native", "--rate", 1000, "--format", "raw", "--output",
                           "peer.txt", "--"]
    theirs, alone = medians([lambda prefix=prefix: descend(prefix, STEPS // 25).truth("seconds")
                             for prefix in (command, [])], 3)
    show("the script under py-spy --native, time", theirs / alone, "times alone")


def script_stacks() -> list[tuple[list[str], float]]:
    lines = run(DWELL, "export", "--format", "folded").stdout.splitlines()
    return [([frame.removesuffix("_[py]") for frame in stack.split(";") if frame.endswith("_[py]")],
             float(weight)) for stack, weight in (line.rsplit(" ", 1) for line in lines)]


def is_possible(frames: list[str]) -> bool:
    """Below main(), a function named x_NAME is called by x alone, and any other by main()."""
    return frames[:2] == ["<module>", "main"] and all(
        caller == (callee.rpartition("_")[0] or "main") for caller, callee in zip(frames[1:], frames[2:]))


def paths() -> None:
    script = SOURCE / "tests/programs/python/paths.py"
    called = set(re.findall(r"def (\w+)", script.read_text())) - {"main"}
    for source in SOURCES:
        samples = impossible = 0
        while samples < 100_000:
            run(DWELL, "record", "--source", source, "-F", 5000, "--", PYTHON, script, 8)
            samples += report()["summary"]["samples"]
            impossible += sum(not is_possible(frames) for frames, _ in script_stacks() if called & {*frames})
        show(f"impossible stacks in {samples} samples, --source {source}", impossible, at_most=0)


def shares() -> None:
    for source in SOURCES:
        truth = run(DWELL, "record", "--source", source, "--", PYTHON,
                    SOURCE / "bench/programs/alternation.py", 5).truth("long")
        long, short = (sum(weight for frames, weight in script_stacks() if name in frames)
                       for name in ("long", "short"))
        error = math.sqrt(truth * (1 - truth) / report()["summary"]["samples"])
        show(f"the share of one of two paths, --source {source}, away from the truth",
             abs(long / (long + short) - truth) / error, "standard errors", at_most=3)


need(PYTHON)
run_chosen(cost, peer, paths, shares)
