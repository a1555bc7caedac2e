"""What the agent adds to an uncontended lock, and what a marker costs."""

import sys

from harness import DWELL, build, medians, report, run, show


def lock_cost() -> None:
    program = build("threads/lock_cost.c")
    for threaded, what in ((0, "one thread"), (1, "two threads")):
        alone, tracked = medians([
            lambda: run(program, threaded).truth("pair_ns"),
            lambda: run(DWELL, "record", "--locks", "--", program, threaded).truth("pair_ns")])
        show(f"lock and unlock, {what}, alone", alone, "ns")
        show(f"lock and unlock, {what}, added by --locks", tracked - alone, "ns", at_most=10)


def marker_cost() -> None:
    program = build("marks/mark_cost.c")

    def recorded() -> float:
        done = run(DWELL, "record", "--", program)
        if report("--view", "tasks")["rows"][0]["count"] != done.truth("tasks"):
            sys.exit("markers were lost, so their cost is not known")
        return done.truth("marker_ns")

    alone, recording = medians([lambda: run(program).truth("marker_ns"), recorded])
    show("marker, without dwell", alone, "ns", at_most=1)
    show("marker, while recording", recording, "ns", at_most=40)


lock_cost()
marker_cost()
