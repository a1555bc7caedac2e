"""How often dwell compare cries wolf, and how often it finds a small real slowdown."""

import json
from typing import Any

from harness import DWELL, build, run, show

RUNS, ROUNDS_OF_WORK = 10, 300
PROGRAM = f"{build('compare/thirds.c')} {ROUNDS_OF_WORK}"


def compare(other: str) -> dict[str, Any]:
    done = run(DWELL, "compare", "-r", RUNS, "--fail-above", 0, "--format", "json", PROGRAM, other,
               check=False)
    document: dict[str, Any] = json.loads(done.stderr)
    return document


def raises_alarm(document: dict[str, Any]) -> bool:
    summary = document["summary"]
    verdicts = [summary, summary["wall"], *document["rows"]]
    return summary["gate"] == "failed" or any(verdict["significant"] for verdict in verdicts)


def finds_second(document: dict[str, Any]) -> bool:
    first = document["rows"][0]
    return bool(first["name"] == "second" and first["verdict"] == "slower")


show("a 10% slowdown in a third of the time, found and ranked first",
     sum(finds_second(compare(f"{PROGRAM} 10")) for _ in range(10)), "of 10", at_least=9)
show("a program against itself, any alarm",
     sum(raises_alarm(compare(PROGRAM)) for _ in range(40)), "of 40", at_most=2)
