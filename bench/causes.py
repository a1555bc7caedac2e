"""How often `dwell explain` names the right cause, on loops whose twins' timing proves it.

Usage: causes.py [tuning|unseen] [CASE...]
"""

import json
import re
import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import harness

RECORD_MS = 1000
TIME_MS = 150
# How many times slower than its twin a loop must be, or for `compute` may be at most.
PROOF = 1.8
NO_FASTER = 1.3

# The rules were worked out on the first half alone.
HALVES = {
    "tuning": {
        "tuning.c": {
            "memory": ["hash_probe", "move_particles", "multiply_naively"],
            "compute": ["checksum_bytes", "blur_in_blocks"],
            "branches": ["interpret"],
            "sharing": ["count_traffic"],
            "kernel": ["fill_fresh_pages"],
        },
        "tuning.cpp": {
            "memory": ["walk_list", "find_in_hash_map", "total_balance"],
            "compute": ["add_divisors"],
            "branches": ["sort_numbers"],
        },
        "twins.f90": {"memory": ["sum_rows"], "compute": ["evaluate_series"]},
        "twins.rs": {"memory": ["add_salaries"], "branches": ["search_sorted"]},
    },
    "unseen": {
        "unseen.c": {
            "memory": ["descend_tree", "multiply_sparse", "relax_across"],
            "compute": ["count_escapes", "hash_words"],
            "branches": ["count_tokens"],
            "sharing": ["take_tickets"],
            "kernel": ["read_in_pieces"],
        },
        "unseen.cpp": {
            "memory": ["iterate_map", "add_orders"],
            "compute": ["edit_distance"],
            "branches": ["add_areas"],
        },
        "twins.f90": {"memory": ["transpose_field", "add_scaled"], "compute": ["add_roots"]},
        "twins.rs": {"memory": ["count_in_buckets", "follow_links"], "branches": ["keep_odd"]},
    },
}

NATIVE = ("-O3", "-march=native")
BUILDS = {
    ".c": [("gcc", "-O2"), ("clang", *NATIVE)],
    ".cpp": [("g++", *NATIVE), ("clang++", "-O2")],
    ".f90": [("gfortran", "-O2", "-fno-inline"), ("gfortran", *NATIVE, "-fno-inline")],
    ".rs": [("rustc", "-O", "--edition=2021")],
}


@dataclass
class Trial:
    program: Path
    build: str
    case: str
    cause: str


@cache
def program_for(source: str, command: tuple[str, ...]) -> Path:
    output = harness.SCRATCH / "".join((source, *command))
    includes = [] if command[0] == "rustc" else ["-pthread", f"-I{harness.PROGRAMS}"]
    harness.run(*command, "-g", *includes, harness.PROGRAMS / "twins" / source, "-o", output)
    return output


def trials(half: str, wanted: list[str]) -> list[Trial]:
    return [
        Trial(program_for(source, command), " ".join(command[:2]), case, cause)
        for source, causes in HALVES[half].items()
        for cause, cases in causes.items()
        for case in cases
        for command in BUILDS[Path(source).suffix]
        if shutil.which(command[0]) and (not wanted or case in wanted)
    ]


def slowdown(trial: Trial) -> float:
    slow, twin = (
        harness.run(trial.program, trial.case, variant, TIME_MS).truth("picoseconds")
        for variant in ("slow", "twin")
    )
    return slow / twin


def finding(trial: Trial) -> tuple[str, str]:
    """The cause and the verdict that dwell gives the loop's function."""
    harness.run(harness.DWELL, "record", "--", trial.program, trial.case, "slow", RECORD_MS)
    output = harness.run(harness.DWELL, "explain", "--format", "json").stdout
    rows = [row for row in json.loads(output)["rows"]
            if re.search(rf"\b{trial.case}\b", row["name"])]
    return (rows[0]["cause"], rows[0]["verdict"]) if rows else ("unknown", "is not listed")


def judge(trial: Trial) -> str:
    ratio = slowdown(trial)
    cause, verdict = finding(trial)
    is_proven = 1 / NO_FASTER <= ratio <= NO_FASTER if trial.cause == "compute" else ratio >= PROOF
    outcome = "right" if cause == trial.cause else "wrong"
    if cause in ("mixed", "unknown"):
        outcome = "undecided"
    if not is_proven:
        outcome = "unproven"
    print(f"  {outcome:9} {trial.case} ({trial.build}), {trial.cause}, {ratio:.1f} times its twin:"
          f" {verdict}", flush=True)
    return outcome


def score(half: str, wanted: list[str]) -> None:
    """A build whose twin's timing does not prove the cause here is shown, but not scored."""
    outcomes = Counter(judge(trial) for trial in trials(half, wanted))
    proven = outcomes.total() - outcomes["unproven"]
    if proven:
        what = f"of {proven} proven builds of the {half} half"
        harness.show(f"right causes {what}", 100 * outcomes["right"] / proven, "%", at_least=85)
        harness.show(f"wrong causes {what}", 100 * outcomes["wrong"] / proven, "%", at_most=5)


if __name__ == "__main__":
    for name in sys.argv[1:2] or HALVES:
        score(name, sys.argv[2:])
