"""What scanning its pages costs a large program that maps and unmaps all the time."""

import statistics
import subprocess

from harness import DWELL, SCRATCH, SOURCE, Word, build, show_ratio

GIGABYTES = 4


def one_second(program: "subprocess.Popen[str]", *watcher: Word) -> tuple[float, float]:
    """Its turns, and its longest turn in milliseconds."""
    assert program.stdin and program.stdout
    print(file=program.stdin, flush=True)
    subprocess.run([str(word) for word in watcher], check=True, capture_output=True, cwd=SCRATCH)
    turns, longest = program.stdout.readline().split()
    return float(turns), 1000 * float(longest)


def scan_cost() -> None:
    with subprocess.Popen([build(SOURCE / "bench/programs/remapper.c"), str(GIGABYTES)], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        assert program.stdout
        program.stdout.readline()
        record: list[Word] = [DWELL, "record", "-p", program.pid, "--duration", "0.9"]
        watchers = [record, [*record, "--heap"]]
        rounds = [[one_second(program, *watcher) for watcher in watchers] for _ in range(5)]
    plain, scanned = ([statistics.median(column) for column in zip(*results)]
                      for results in zip(*rounds))
    show_ratio("turns in the first second of --heap", scanned[0], "without --heap", plain[0])
    show_ratio("longest turn under --heap", scanned[1], "without", plain[1], "ms")


scan_cost()
