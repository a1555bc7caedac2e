"""What the makers of seeds share. Each is run as: NAME_seeds.py FOLDER DWELL"""

import subprocess
import sys
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[1] / "tests" / "programs"
FOLDER = Path(sys.argv[1]).resolve()
DWELL = Path(sys.argv[2]).resolve()
SAMPLED = FOLDER.with_name("sampled-program")  # outlasts its samples, but is no seed
SMALL = ["-Wl,-z,noseparate-code,-z,norelro"]
PERF_RUNS = {
    "plain": ["-F", "200"],
    "chains": ["-F", "200", "-g"],
    "stacks": ["-F", "100", "--call-graph", "dwarf,256"],
    "packed": ["-F", "100", "--call-graph", "dwarf,256", "-z"],
    "group": ["-F", "100", "-g", "-e", "{cpu-clock,page-faults}:S"],
    "events": ["-F", "100", "-e", "cpu-clock:u,task-clock:u", "--buildid-mmap"],
}


def output_of(*command: str | Path) -> bytes:
    return subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.PIPE).stdout


def build(name: str, source: str, *flags: str, compiler: str = "cc") -> Path:
    output_of(compiler, "-O2", *SMALL, f"-I{PROGRAMS}", PROGRAMS / source, *flags, "-o", name)
    return FOLDER / name


def perf_recordings() -> list[Path]:
    """Being static, the program brings no debug files that would slow each run."""
    build(str(SAMPLED), "workloads/shares.c", "-g", "-static", "-fno-omit-frame-pointer")
    for name, options in PERF_RUNS.items():
        output_of("perf", "record", "-q", "-N", "--all-user", "-o", name, *options, SAMPLED, "100")
    return [FOLDER / name for name in PERF_RUNS]


def export(format_name: str) -> bytes:
    """A short run with waits, in one of dwell's formats."""
    program, recording = build("program", "workloads/waits.c", "-g", "-pthread"), FOLDER / "run"
    output_of(DWELL, "record", "-F", "200", "-o", recording, "--", program, "1")
    exported = output_of(DWELL, "export", "--format", format_name, recording)
    program.unlink()
    recording.unlink()
    return exported
