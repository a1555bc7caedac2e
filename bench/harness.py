"""What the benchmarks share: building workloads, timing commands, and printing ratios."""

import atexit
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("DWELL_BUILD", SOURCE / "build"))
DWELL = BUILD / "dwell"
PROGRAMS = SOURCE / "tests" / "programs"
SCRATCH = Path(tempfile.mkdtemp(prefix="dwell-bench-"))
atexit.register(shutil.rmtree, SCRATCH)

Word = str | Path | int


def recorder_of(pid: int) -> int:
    """The child in which dwell records, or the process itself if it is another profiler."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return next((int(child) for child in children
                 if Path(f"/proc/{child}/comm").read_text() == "recorder\n"), pid)


@dataclass
class Run:
    """A finished command. Its CPU time and peak memory cover the children that it waited for."""

    wall_s: float
    cpu_s: float
    peak_mb: float
    stdout: str
    stderr: str

    def truth(self, name: str) -> float:
        """A figure that a workload measured about itself."""
        return float(re.findall(rf"^truth {name} (\S+)$", self.stdout, re.M)[0])


def need(*programs: str) -> None:
    """Ends this benchmark, saying why, when a peer is not installed."""
    for program in programs:
        if not shutil.which(program):
            print(f"{Path(sys.argv[0]).stem}: skipped, because {program} is not installed")
            sys.exit(0)


def run(*command: Word, env: dict[str, str] | None = None, check: bool = True) -> Run:
    """Runs a command in the scratch folder."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], cwd=SCRATCH, stdout=output,
                                 stderr=errors, stdin=subprocess.DEVNULL,
                                 env={**os.environ, "DEBUGINFOD_URLS": "", **(env or {})})
        _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        done = Run(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024,
                   output.read().decode(errors="replace"), errors.read().decode(errors="replace"))
    if check and child.returncode:
        sys.exit(f"{command[0]} failed with status {child.returncode}:\n{done.stderr}")
    return done


def build(source: str | Path, *flags: Word, compiler: str = "cc", name: str = "") -> Path:
    """Compiles tests/programs/SOURCE, or any absolute path."""
    output = SCRATCH / (name or Path(source).stem)
    run(compiler, "-O2", "-g", "-pthread", f"-I{PROGRAMS}", f"-I{SOURCE}/include",
        PROGRAMS / source, *flags, "-o", output)
    return output


def bare_events(*options: Word) -> list[Word]:
    """Runs a command under the kernel's part of a recording alone: see programs/bare_events.c."""
    program = SCRATCH / "bare_events"
    return [program if program.exists() else build(SOURCE / "bench/programs/bare_events.c"), *options]


def bare_stops() -> list[Word]:
    """Runs a command under the least that sampling by stops takes: see programs/bare_stops.c."""
    program = SCRATCH / "bare_stops"
    return [program if program.exists() else build(SOURCE / "bench/programs/bare_stops.c")]


def run_chosen(*measures: Callable[[], None]) -> None:
    """All of them, or those that the command line names."""
    for measure in measures:
        if measure.__name__ in sys.argv or len(sys.argv) == 1:
            measure()


def report(*arguments: Word) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(run(DWELL, "report", "--format", "json", *arguments).stdout)
    return document


def medians(measures: Sequence[Callable[[], float]], rounds: int = 5) -> list[float]:
    """Takes the measures in turn, so that a slow spell of the machine hits them all."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results)]


def verdict(value: float, at_most: float | None, at_least: float | None) -> str:
    if at_most is not None:
        return f"  [at most {at_most:.4g}: {'met' if value <= at_most else 'MISSED'}]"
    if at_least is not None:
        return f"  [at least {at_least:.4g}: {'met' if value >= at_least else 'MISSED'}]"
    return ""


def show(what: str, value: float, unit: str = "", at_most: float | None = None,
         at_least: float | None = None) -> None:
    """Prints a figure that has no peer."""
    print(f"{what}: {value:.4g} {unit}".rstrip() + verdict(value, at_most, at_least), flush=True)


def show_ratio(what: str, ours: float, peer: str, theirs: float, unit: str = "",
               at_most: float | None = None, at_least: float | None = None) -> None:
    """Prints dwell's figure beside its peer's. The bounds are on their ratio."""
    ratio = ours / theirs
    print(f"{what}: dwell {ours:.4g} {unit}, {peer} {theirs:.4g} {unit}, ratio {ratio:.3g}"
          + verdict(ratio, at_most, at_least), flush=True)
