"""Spends about the same CPU time in each of the ways that a verdict tells apart."""
import gc
import time
import zlib


def repeats():
    end = time.thread_time() + 0.15
    return iter(lambda: time.thread_time() < end, False)


def add_up():
    for _ in repeats():
        total = 0
        for number in range(20000): total += number * number


def pack():
    data = str(list(range(20000))).encode()
    for _ in repeats():
        zlib.compress(data)


def tidy():
    cycles = [[] for _ in range(30000)]
    for _ in repeats():
        gc.collect()
    return cycles


add_up()
pack()
tidy()
import argparse, asyncio, decimal, email.message, logging
