"""What a counted call costs, beside gprof (which needs a rebuild) and uftrace -P."""

from collections.abc import Callable

from harness import DWELL, Word, build, medians, need, run, show_ratio

CALLS_OF_A_STEP = 1000


def call_ns(steps: int, *command: Word) -> Callable[[], float]:
    """CPU time of the tool and the program for each call. A short run takes the start-up out."""

    def measure() -> float:
        extra_s = run(*command, steps + 1).cpu_s - run(*command, 1).cpu_s
        return extra_s * 1e9 / (steps * CALLS_OF_A_STEP)

    return measure


def main() -> None:
    need("uftrace")
    plain = build("workloads/calls.c")
    rebuilt = build("workloads/calls.c", "-pg", name="calls-pg")
    alone, ours, gprof, uftrace = medians([
        call_ns(50000, plain),
        call_ns(50000, DWELL, "count", "--", plain),
        call_ns(50000, rebuilt),
        call_ns(3000, "uftrace", "record", "--no-libcall", "-P", ".", plain),
    ], rounds=3)
    show_ratio("A counted call", ours - alone, "gprof", gprof - alone, "ns", at_most=1)
    show_ratio("A counted call", ours - alone, "uftrace -P", uftrace - alone, "ns", at_most=0.1)


if __name__ == "__main__":
    main()
