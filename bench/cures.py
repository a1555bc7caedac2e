"""How often the first row of `dwell explain` names the right cure, and predicts what it saves.

Usage: cures.py [--record] [--measure] [--build-only] [--twins-only] [--freeze] [FOLDER|NAME...]

Each file under cures/ is a slow program and its fixed twin; cures/README.md has the format.

Builds, timings and recordings are kept in $DWELL_CURES, by the file's contents, so scoring again
runs nothing but `dwell explain`. --record and --measure renew the recordings and the timings.
--twins-only times the twins, and does not run dwell. `--freeze core memory threads` replaces the
recordings that tests/analysis/causes/corpus_test.py scores. They name the folder that they were
made in, so set $DWELL_CURES to one such as /tmp/fixture.
"""

import hashlib
import json
import os
import re
import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import harness

CORPUS = Path(__file__).with_suffix("")
CACHE = Path(os.environ.get("DWELL_CURES", harness.BUILD / "cures"))
FROZEN = CORPUS.parents[1] / "tests" / "fixtures" / "cures"
ROUNDS = 3
LEAST_GAIN = 15  # percent; a twin that gains less proves no cure
CLOSE = 15  # points between the predicted and the measured saving

COMMON = ("-O2", "-g", "-pthread")
COMPILERS = {
    ".c": [("gcc", *COMMON), ("clang", *COMMON)],
    ".cpp": [("g++", "-std=c++17", *COMMON), ("clang++", "-std=c++17", "-stdlib=libc++", *COMMON)],
    ".f90": [("gfortran", "-cpp", *COMMON)],
    ".rs": [("rustc", "--edition=2021", "-Awarnings", "-Copt-level=2", "-g")],
}


@dataclass
class Trial:
    source: Path
    compiler: tuple[str, ...]

    def __post_init__(self) -> None:
        self.text = self.source.read_text()
        digest = hashlib.sha256(repr((self.text, self.compiler)).encode()).hexdigest()[:10]
        self.folder = CACHE / f"{self.source.stem}-{self.compiler[0]}-{digest}"

    def cures_by_line(self) -> dict[int, list[str]]:
        return {number: marked[1].split(", ") for number, line in enumerate(self.text.splitlines(), 1)
                if (marked := re.search(r"\bcure: ([a-z-]+(, [a-z-]+)*)", line))}

    def flags(self, twin: str) -> list[str]:
        lists = re.findall(rf"(?://|/?\*|!) (?:{twin} )?flags: (.*?)(?: \*/)?$", self.text, re.M)
        switch = "--cfg=fixed" if self.source.suffix == ".rs" else "-DFIXED"
        return " ".join(lists).split() + ([switch] if twin == "fixed" else [])

    def program(self, twin: str) -> Path:
        output = self.folder / twin
        if not output.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            source = shutil.copy(self.source, self.folder)
            libraries = ["-lm"] if self.source.suffix == ".c" else []
            shutil.copy(CORPUS / "common.h", CACHE)
            harness.run(*self.compiler, *self.flags(twin), source, *libraries, "-o", output)
        return output

    def gain(self, renew: bool) -> float:
        """In percent. One busy thread is timed by its CPU time, which other load disturbs less."""
        path = self.folder / "gain"
        if renew or not path.exists():
            clock = "wall_s" if re.search(r"thread|\$omp|pragma omp|sleep", self.text) else "cpu_s"
            times = [[getattr(harness.run(self.program(twin)), clock) for twin in ("slow", "fixed")]
                     for _ in range(ROUNDS)]
            slow, fixed = map(min, zip(*times))
            path.write_text(str(100 * (1 - fixed / slow)))
        return float(path.read_text())

    def recording(self, renew: bool) -> Path:
        path = self.folder / "slow.dwell"
        if renew or not path.exists():
            harness.run(harness.DWELL, "record", "-o", path, "--", self.program("slow"))
        return path


def judge(trial: Trial, options: set[str]) -> list[str]:
    gain = trial.gain("--measure" in options)
    explained = harness.run(harness.DWELL, "explain", "--format", "json",
                            trial.recording("--record" in options))
    row = next(iter(json.loads(explained.stdout)["rows"]), {})
    marked = trial.cures_by_line()
    cure, saves = row.get("cure"), row.get("saves_pct") or 0
    is_right = any(cure in cures for cures in marked.values())
    marks = ["right" if is_right else "wrong" if cure else "silent"]
    if cure and abs(saves - gain) <= CLOSE:
        marks.append("close")
    if cure and row["saves_pct_low"] <= gain <= row["saves_pct_high"]:
        marks.append("covered")
    if cure in marked.get(row.get("line", 0), []):
        marks.append("placed")
    if ["none"] in marked.values():
        marks = ["wrong"] if cure and saves >= LEAST_GAIN else ["right", "close", "covered", "placed"]
    elif gain < LEAST_GAIN:
        marks = ["unproven"]
    print(f"  {trial.source.name:26} {trial.compiler[0]:8} {cure or '-':16} line {row.get('line') or '-':<3}"
          f" saves {saves:3.0f}, measured {gain:3.0f}: {' '.join(marks)}", flush=True)
    return marks


def score(name: str, trials: list[Trial], options: set[str]) -> None:
    """A build whose twin is hardly faster here is shown, but not scored."""
    counts = Counter(mark for trial in trials for mark in judge(trial, options))
    proven = len(trials) - counts["unproven"]
    for mark, what, at_most, at_least in [
        ("right", "right cures", None, 90), ("wrong", "wrong cures", 3, None),
        ("placed", "right lines", None, None), ("close", f"savings within {CLOSE} points", None, 80),
        ("covered", "intervals that hold the saving", None, None),
    ] if proven else []:
        harness.show(f"{what}, of {proven} builds in {name}", 100 * counts[mark] / proven, "%",
                     at_most, at_least)


def freeze(trials: list[Trial]) -> None:
    """Keeps one build of each program whose cure is proven, taking the compilers in turn."""
    shutil.rmtree(FROZEN, ignore_errors=True)
    FROZEN.mkdir()
    answers = []
    for turn, source in enumerate(sorted({trial.source for trial in trials})):
        builds = [trial for trial in trials if trial.source == source
                  and (trial.gain(False) >= LEAST_GAIN or ["none"] in trial.cures_by_line().values())]
        if builds:
            trial = builds[turn % len(builds)]
            name = f"{source.stem}.{trial.compiler[0]}.dwell"
            shutil.copy(trial.recording(False), FROZEN / name)
            answer = {"cures": trial.cures_by_line(), "gain": round(trial.gain(False))}
            answers.append(f'"{name}": {json.dumps(answer)}')
    (FROZEN / "answers.json").write_text("{\n" + ",\n".join(answers) + "\n}\n")


def main() -> None:
    options = {word for word in sys.argv[1:] if word.startswith("--")}
    wanted = set(sys.argv[1:]) - options
    tuning: list[Trial] = []
    held_back: list[Trial] = []
    for folder in sorted(path for path in CORPUS.iterdir() if path.is_dir()):
        trials = [Trial(source, compiler) for source in sorted(folder.iterdir())
                  for compiler in COMPILERS.get(source.suffix, [])
                  if shutil.which(compiler[0])
                  and (not wanted or wanted & {folder.name, source.stem, source.name})]
        for trial in trials:
            trial.program("slow")
            trial.program("fixed")
            if "--twins-only" in options:
                print(f"  {trial.source.name:26} {trial.compiler[0]:8} the twin saves "
                      f"{trial.gain('--measure' in options):3.0f}%", flush=True)
        if not options & {"--build-only", "--twins-only"}:
            (held_back if folder.name == "held_back" else tuning).extend(trials)
    score("the tuning set", tuning, options)
    score("held_back", held_back, options)
    if "--freeze" in options:
        freeze(tuning)


if __name__ == "__main__":
    main()
