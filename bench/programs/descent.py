"""Computes at a depth of 30, in as many different functions, and prints how long that took.

It times ten stretches apart, and adds up the gaps in its clock, since a busy host disturbs the
quickest stretches and the gaps less than it does the whole time.
"""
import sys
import time

GAP_NS = 8000


def compute(steps):
    clock, paused, total = time.perf_counter_ns, 0, 0
    start = before = clock()
    for _ in range(10):
        began = before
        for _ in range(steps // 10):
            for number in range(20):
                total += number * number % 7
            now = clock()
            if now - before > GAP_NS:
                paused += now - before
            before = now
        print("stretch", before - began)
    print("truth seconds", (before - start) / 1e9)
    print("truth paused", paused / (before - start))


callee = "compute"
for level in range(28):
    exec(compile(f"def level_{level}(steps):\n    return {callee}(steps)", __file__, "exec"))
    callee = f"level_{level}"
globals()[callee](int(sys.argv[1]))
