"""How near `dwell whatif` comes to what real edits save.

Each program in bench/whatif/ lists its edits in a comment. An edit makes one function do that much
less, and is timed without dwell. The prediction comes from one recording of the unedited program.

    bench/whatif.py [--record] [NAME or FOLDER...]

With DWELL_WHATIF set to a folder, builds, timings and recordings are kept there between runs.
"""

import json
import os
import re
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import DWELL, SCRATCH, SOURCE, Word, need, run, show

CORPUS = SOURCE / "bench" / "whatif"
KEPT = Path(os.environ.get("DWELL_WHATIF", SCRATCH))
SOURCES = ("perf", "ptrace")
TWO_CORES = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
ENVIRONMENT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
               "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader"}


def edits_of(program: Path) -> list[str]:
    listed = re.search(r"edits: ([\w ,]+\d)", program.read_text())
    return listed[1].split(", ") if listed else []


def compiled(program: Path) -> Path:
    binary = KEPT / program.stem
    compiler: list[Word] = {
        ".rs": ["rustc", "-O", "-g"],
        ".go": ["go", "build"],
        ".cpp": ["c++", "-O2", "-g", "-pthread", f"-I{CORPUS}"],
    }.get(program.suffix, ["mpicc" if program.stem.startswith("mpi_") else "cc", "-O2", "-g",
                           "-pthread", "-fopenmp", f"-I{CORPUS}"])
    if not binary.exists():
        run(*compiler, "-o", binary, program)
    return binary


def command_of(program: Path) -> list[Word]:
    if program.suffix in (".sh", ".mk"):
        step = compiled(CORPUS / "processes" / "step.c")
        if not (SCRATCH / "step").exists():
            (SCRATCH / "step").symlink_to(step)
        return ["sh", program] if program.suffix == ".sh" else ["make", "-sj2", "-f", program]
    launcher: list[Word] = ["mpirun", "-n", 2] if program.stem.startswith("mpi_") else []
    return [*launcher, compiled(program)]


def busy_seconds() -> float:
    """The time for which the two cores have run anything, or been taken by the host."""
    rows = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
    ticks = sum(int(row[column]) for row in rows if row[0][3:] in TWO_CORES.split(",")
                and row[0].startswith("cpu") for column in (1, 2, 3, 6, 7, 8))
    return ticks / os.sysconf("SC_CLK_TCK")


def seconds(command: list[Word], edit: str = "") -> float:
    """Tries again, twice at most, if other programs had over a seventh of a core meanwhile."""
    for _ in range(3):
        before = busy_seconds()
        done = run("taskset", "-c", TWO_CORES, *command, env={**ENVIRONMENT, "FASTER": edit})
        if busy_seconds() - before - done.cpu_s < done.wall_s / 7 + 0.02:
            break
    return done.wall_s


def measured_savings(program: Path) -> dict[str, float]:
    """In percent of the elapsed time, by edit."""
    kept = KEPT / f"{program.stem}.json"
    if not kept.exists():
        command, edits = command_of(program), edits_of(program)
        # The host's speed drifts, and the scheduler puts the threads elsewhere each time.
        rounds = [[seconds(command, edit) for edit in ["", *edits]] for _ in range(5)]
        savings_by_round = [[100 * (1 - time / before) for time in after] for before, *after in rounds]
        kept.write_text(json.dumps(dict(zip(edits, map(statistics.median, zip(*savings_by_round))))))
    savings: dict[str, float] = json.loads(kept.read_text())
    return savings


def recording(program: Path, source: str, afresh: bool) -> Path:
    path = KEPT / f"{program.stem}.{source}.dwell"
    if afresh or not path.exists():
        seconds([DWELL, "record", "--source", source, "-o", path, "--", *command_of(program)])
    return path


def pattern_of(edit: str) -> str:
    return rf"(^|[.:]){edit.split()[0]}$"


def prediction(path: Path, edit: str) -> tuple[float, float, float]:
    """The saving in percent, and the two ends of its interval."""
    answer = json.loads(run(DWELL, "whatif", pattern_of(edit), "--by", edit.split()[1], "--format",
                            "json", path).stdout)
    likely, low, high = (100 * (1 - answer["rows"][0][key] / answer["summary"]["wall_us"])
                         for key in ("wall_us", "wall_us_high", "wall_us_low"))
    return likely, low, high


def bound(path: Path, edit: str) -> float | None:
    """The most that `explain` says can be gained from the edited function, if it has a row."""
    rows = json.loads(run(DWELL, "explain", "--format", "json", path).stdout)["rows"]
    gains = [row["gain_pct"] for row in rows
             if row["gain_pct"] is not None and re.search(pattern_of(edit), row["name"])]
    return sum(gains) if gains else None


@dataclass
class Score:
    program: str
    error: float
    is_inside: bool
    width: float
    exceeds_bound: bool | None


def score(program: Path, path: Path, edit: str, truth: float) -> tuple[Score, str]:
    likely, low, high = prediction(path, edit)
    most = bound(path, edit)
    row = Score(program.stem, abs(likely - truth), low <= truth <= high, high - low,
                None if most is None else truth > most)
    return row, (f"{likely:5.1f}{' ' if row.error <= 5 else '!'}"
                 f"({low:5.1f} to {high:4.1f}){' ' if row.is_inside else '!'}"
                 + ("" if most is None else f"<= {most:5.1f}{'!' if truth > most else ''}").ljust(10))


def summarise(source: str, rows: list[Score]) -> None:
    programs = {row.program for row in rows}
    for what, misses in [("within 5 points", [row for row in rows if row.error > 5]),
                         ("inside the interval", [row for row in rows if not row.is_inside])]:
        show(f"{source}, of {len(rows)} edits, {what}", 100 * (1 - len(misses) / len(rows)), "%",
             at_least=90)
        show(f"{source}, of {len(programs)} programs, all edits {what}",
             100 * (1 - len({row.program for row in misses}) / len(programs)), "%", at_least=90)
    show(f"{source}, median width of the interval", statistics.median(row.width for row in rows),
         "points")
    bounded = [row.exceeds_bound for row in rows if row.exceeds_bound is not None]
    show(f"{source}, of {len(bounded)} edits with a bound, those that exceed it", sum(bounded),
         at_most=0)


def main() -> None:
    need("make", "mpicc", "mpirun", "rustc", "go")
    wanted = {word for word in sys.argv[1:] if word != "--record"}
    programs = [path for path in sorted(CORPUS.glob("*/*")) if edits_of(path)
                and (not wanted or wanted & {path.stem, path.parent.name})]
    scores: dict[str, list[Score]] = {source: [] for source in SOURCES}
    for program in programs:
        paths = [recording(program, source, "--record" in sys.argv) for source in SOURCES]
        for edit, truth in measured_savings(program).items():
            line = f"{program.stem + ', ' + edit + '%':36} saves {truth:5.1f}"
            for source, path in zip(SOURCES, paths):
                row, text = score(program, path, edit, truth)
                scores[source].append(row)
                line += f"   {source} {text}"
            print(line, flush=True)
    for source, rows in scores.items():
        summarise(source, rows)


if __name__ == "__main__":
    main()
