"""The recorder's memory and the file's size over many samples."""

import re
import subprocess
import time
from pathlib import Path

from harness import DWELL, SCRATCH, Word, build, recorder_of, report, run, show


def peak_mb(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def memory(title: str, *options: Word) -> None:
    command = [DWELL, "record", "-F", 10000, *options, "--", build("recording/maze.c"), 21_000]
    with subprocess.Popen([str(word) for word in command], cwd=SCRATCH,
                          stderr=subprocess.DEVNULL) as recorder:
        for samples in ("100,000", "200,000"):
            time.sleep(10)
            show(f"{title}, peak after {samples} new stacks of 200 frames",
                 peak_mb(recorder_of(recorder.pid)), "MB", at_most=150)


def steady_size() -> None:
    run(DWELL, "record", "--", build("workloads/shares.c"), 20_000)
    show("bytes for each sample of a steady run",
         (SCRATCH / "profile.dwell").stat().st_size / report()["summary"]["samples"], at_most=10)


memory("recorder")
memory("flight recorder", "--keep-last", 0.5)
steady_size()
