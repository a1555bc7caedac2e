"""Verdicts on PostgreSQL, Redis and nginx under load, beside each server's own statistics."""

import json
import shutil
import sys
import time
from pathlib import Path
from typing import Any

from harness import BUILD, SCRATCH, need, run, show

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.services import POSTGRES, Nginx, Postgres, Redis, Service  # noqa: E402

DWELL, RECORDING = SCRATCH / "dwell", SCRATCH / "server.dwell"  # a copy that any user can run
STALLS = 8


def rows(*command: str) -> list[dict[str, Any]]:
    return list(json.loads(run(DWELL, *command, "--format", "json", RECORDING).stdout)["rows"])


def print_verdict(title: str) -> None:
    summary = json.loads(run(DWELL, "report", "--view", "summary", "--format", "json", RECORDING).stdout)
    print(f"{title}: {summary['summary']['verdict']}")


def judge_idle(title: str, server: Service, source: str) -> None:
    server.record(DWELL, RECORDING, source, lambda: time.sleep(1))
    show(f"{title}, idle, rows with advice", sum(bool(row["advice"]) for row in rows("explain")), at_most=0)


def judge_stalls(title: str, truth: list[float]) -> None:
    found = [row["duration_us"] for row in rows("report", "--view", "stalls")] + [0] * len(truth)
    show(f"{title}, a stall's length, away from the server's own figure at most",
         max(abs(ours - theirs) for ours, theirs in zip(found, truth)) / 1000, "ms", at_most=10)
    show(f"{title}, the next longest turn, beside stalls of {truth[-1] / 1000:.0f} ms or more",
         found[len(truth)] / 1000, "ms")
    print_verdict(title)


def postgresql(source: str) -> None:
    title = f"postgresql {source}"
    with Postgres(SCRATCH) as server:
        judge_idle(title, server, source)
        server.fill()
        events = server.record(DWELL, RECORDING, source, lambda: server.wait_events(3))
    # A session that has been woken keeps its wait event until it has a core.
    def wall(*options: str) -> float:
        return float(sum(row["self_us"] for row in rows("report", "--metric", "wall", *options)))

    active = wall("--focus", "^exec_simple_query$|^PortalRun$|^CommitTransactionCommand$", "--ignore", "^pg_sleep$")
    locked = sum(wall("--focus", f"^{row['name']}$", "--ignore", "^LWLockAcquire$")
                 for row in rows("explain")[:2] if row["cause"] == "locks" and row["name"] == "LockAcquireExtended")
    show(f"{title}, row locks' share of active sessions, away from pg_stat_activity's {100 * events['Lock']:.0f}%",
         abs(100 * locked / active - 100 * events["Lock"]), "points", at_most=10)
    print_verdict(title)


def redis(source: str) -> None:
    title = f"redis {source}"
    with Redis(SCRATCH) as server:
        judge_idle(title, server, source)
        server.ask("debug", "populate", 500_000)
        server.load(10**9)
        server.record(DWELL, RECORDING, source, lambda: time.sleep(1))
        print_verdict(f"{title}, GET alone")
        server.record(DWELL, RECORDING, source, lambda: server.scan_keys(STALLS))
        judge_stalls(title, server.keys_microseconds())


def nginx(source: str) -> None:
    title = f"nginx {source}"
    with Nginx(SCRATCH) as server:
        judge_idle(title, server, source)
        server.record(DWELL, RECORDING, source, lambda: server.fetch(STALLS))
        judge_stalls(title, server.large_microseconds())


def main() -> None:
    need("redis-server", "redis-benchmark", "nginx", str(POSTGRES / "pgbench"))
    SCRATCH.chmod(0o777)
    shutil.copy(BUILD / "dwell", DWELL)
    for bench in (postgresql, redis, nginx):
        for source in ("perf", "ptrace"):
            if set(sys.argv[1:]) <= {bench.__name__, source}:
                bench(source)


main()
