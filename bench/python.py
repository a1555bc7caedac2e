"""What sampling Python's frames with the native ones costs a script, beside py-spy.

py-spy comes from conda-forge: micromamba create --prefix FOLDER --channel conda-forge py-spy
"""

import shutil
import statistics
import sys

import harness
from harness import DWELL

PYTHON = sys.argv[1] if sys.argv[1:] else "/usr/bin/python3"
STEPS = 2000000


def script(steps: int) -> list[harness.Word]:
    return [PYTHON, harness.SOURCE / "bench/programs/descent.py", steps]


def slowdown(profiler: list[harness.Word], steps: int, rounds: int) -> tuple[float, float]:
    """By the time for the same work, and by the gaps in the script's clock."""
    pairs = [(harness.run(*script(steps)), harness.run(*profiler, "--", *script(steps), check=False))
             for _ in range(rounds)]
    return (statistics.median(b.truth("seconds") / a.truth("seconds") for a, b in pairs),
            statistics.median((1 - a.truth("paused")) / (1 - b.truth("paused")) for a, b in pairs))


harness.need(PYTHON)
for source in "auto", "ptrace":
    by_time, by_gaps = slowdown([DWELL, "record", "--source", source], STEPS, 5)
    what = f"a script 30 frames deep, --source {source}"
    harness.show(f"{what}, time", by_time, "times alone", at_most=1.08)
    harness.show(f"{what}, by its pauses", by_gaps, "times alone", at_most=1.08)
    harness.show(f"{what}, rate", harness.report()["summary"]["rate_hz"], "Hz", at_least=900)
if shutil.which("py-spy"):
    peer = ["py-spy", "record", "--native", "--rate", 1000, "--format", "raw", "--output", "peer.txt"]
    harness.show("the same under py-spy --native, time", slowdown(peer, STEPS // 50, 3)[0], "times alone")
else:
    print("python: py-spy was not measured, because it is not installed")
