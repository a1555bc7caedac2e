"""What a sample by ptrace costs the thread that it stops, and how many deep stacks are whole."""

import ctypes.util

import harness
from harness import DWELL


def stop_length(library: str) -> None:
    program = harness.build("ptrace/stops.c")
    settings = {"LD_PRELOAD": library, "CPUPROFILE": "peer.prof", "CPUPROFILE_FREQUENCY": "1000"}
    ours, theirs = harness.medians([
        lambda: harness.run(DWELL, "record", "--source", "ptrace", program).truth("median_us"),
        lambda: harness.run(program, env=settings).truth("median_us")])
    # Either bound will do.
    harness.show_ratio("median stop for a ptrace sample", ours, "gperftools", theirs, "us",
                       at_most=max(1.3, 25 / theirs))


def library_start_and_stop(library: str) -> None:
    def profile_true(preloaded: object) -> float:
        settings = {"LD_PRELOAD": str(preloaded), "CPUPROFILE": "true.prof"}
        return 1e3 * harness.run("true", env=settings).wall_s

    ours, theirs = harness.medians([lambda: profile_true(harness.BUILD / "libprofiler.so.0"),
                                    lambda: profile_true(library)], rounds=9)
    harness.show_ratio("true under libprofiler", ours, "gperftools", theirs, "ms")


def whole_stacks() -> None:
    program = harness.build("workloads/saw.c")
    for source, least in ("auto", 95), ("ptrace", 99.9):
        harness.run(DWELL, "record", "--source", source, program, 10000)
        summary = harness.report()["summary"]
        what = f"10,000 frames deep, --source {source}"
        harness.show(f"{what}, whole stacks", 100 * summary["stacks_complete"] / summary["samples"],
                     "%", at_least=least)
        harness.show(f"{what}, wall over CPU time", summary["wall_us"] / summary["cpu_us"])
        harness.show(f"{what}, file", (harness.SCRATCH / "profile.dwell").stat().st_size / 1e3, "kB")


if gperftools := ctypes.util.find_library("profiler"):
    stop_length(gperftools)
    library_start_and_stop(gperftools)
else:
    print("ptrace: stops were not timed, because gperftools' libprofiler is not installed")
whole_stacks()
