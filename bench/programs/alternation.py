"""Spends 100 µs under `short` and 300 µs under `long`, by turns, and prints the share of `long`."""
import sys
import time


def spin(nanoseconds):
    start = time.thread_time_ns()
    while (spent := time.thread_time_ns() - start) < nanoseconds:
        for _ in range(200):
            pass
    return spent


def short_inner(): return spin(100_000)
def long_inner(): return spin(300_000)
def short(): return short_inner()
def long(): return long_inner()


in_short = in_long = 0
while in_short + in_long < float(sys.argv[1]) * 1e9:
    in_short += short()
    in_long += long()
print("truth long", in_long / (in_short + in_long))
