"""The summary of a million samples, from each kind of recording that is hard for it.

Words on the command line keep only those kinds, such as `mutex redis`.
"""

import random
import subprocess
import sys
import time

from harness import BUILD, DWELL, SCRATCH, SOURCE, Word, build, medians, need, run, show

SAMPLES = 1_000_000


def record(*command: Word) -> None:
    run(DWELL, "record", "-o", "once.dwell", "--", *command)
    lengthen()


def lengthen() -> None:
    run(BUILD / "lengthen", "once.dwell", "long.dwell", SAMPLES)


def barrier() -> None:
    record(build("critical/shapes.c", "-fopenmp"), "turns")


def pipeline() -> None:
    words = random.Random(1)
    (SCRATCH / "text").write_text("".join(f"{words.getrandbits(48):x}\n" for _ in range(1_000_000)))
    run("xz", "-0", "text")
    record("sh", "-c", "xz -dc text.xz | grep a | sort > /dev/null")


def mutex() -> None:
    record(build(SOURCE / "bench" / "programs" / "hot_mutex.c"))


def redis() -> None:
    socket = SCRATCH / "redis.socket"
    with subprocess.Popen([DWELL, "record", "-o", "once.dwell", "--", "redis-server", "--port", "0",
                           "--unixsocket", socket, "--save", ""], cwd=SCRATCH,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as recorder:
        try:
            while not socket.exists() and recorder.poll() is None:
                time.sleep(0.05)
            run("redis-benchmark", "-s", socket, "-t", "set,get", "-n", 100_000, "-q")
        finally:
            run("redis-cli", "-s", socket, "shutdown", "nosave")
    lengthen()


def stacks() -> None:
    run(BUILD / "generate-recording", "long.dwell", 2, SAMPLES, 64, 5000)


def seconds(*options: Word) -> float:
    return medians([lambda: run(DWELL, "report", *options, "long.dwell").wall_s], rounds=3)[0]


need("xz", "redis-server", "redis-benchmark")
run("cmake", "--build", BUILD, "--target", "lengthen", "generate-recording")
for kind in (barrier, pipeline, mutex, redis, stacks):
    if kind.__name__ in (sys.argv[1:] or [kind.__name__]):
        (SCRATCH / "long.dwell").unlink(missing_ok=True)
        kind()
        show(f"summary of a million samples, {kind.__name__}", seconds("--view", "summary"), "s",
             at_most=1)
        show(f"their critical path, {kind.__name__}", seconds("--metric", "critical"), "s")
