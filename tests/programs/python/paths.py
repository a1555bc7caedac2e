"""Takes one call path after another, each for microseconds, through every way of calling.

A function named x_NAME is called by x alone, so a stack with any other pair is impossible. The
functions have frames of the same size, so that each finds another's leftovers where its own go.
With an argument it stops itself, once it is warm, for a test that steps through it.
"""
import os
import signal
import sys
import time


def a_leaf(x): return x + 1
def b_leaf(x): return x + 2
def a(x): return a_leaf(x)
def b(x): return b_leaf(x)


def wide_leaf(x): return x + 3
def wide(x, p=0, q=0, r=0, s=0, t=0, u=0): return wide_leaf(x)


def key_leaf(x): return x
def key(x): return min([x], key=key_leaf)


def loop_generator_leaf(x): return x
def loop_generator(x): yield loop_generator_leaf(x)
def loop(x):
    for y in loop_generator(x):
        pass


def total_generator_leaf(x): return x
def total_generator(x): yield total_generator_leaf(x)
def total(x): return sum(total_generator(x))


def drive_outer_inner_pause():
    try:
        yield
    except KeyError:
        pass


def drive_outer_inner(): yield from drive_outer_inner_pause()
def drive_outer(): yield from drive_outer_inner()
def drive(x):
    chain = drive_outer()
    next(chain)
    try:
        chain.throw(KeyError())
    except StopIteration:
        pass


async def send_task_step(x): return x
async def send_task(x): return await send_task_step(x)
def send(x):
    try:
        send_task(x).send(None)
    except StopIteration:
        pass


def make_new(self): pass
def make_old(self): pass
Made = type("Made", (), {"__init__": make_new, "__del__": make_old})
def make(x): Made()


def fail_deep(x): raise ValueError
def fail(x):
    try:
        fail_deep(x)
    except ValueError:
        pass


def last(): pass


def main(rounds):
    for x in range(rounds):
        a(x); wide(x); b(x); key(x); total(x); a(x); loop(x); b(x); make(x); send(x); drive(x)
        fail(x); last()


if sys.argv[1] == "stop":
    main(3000)
    os.kill(os.getpid(), signal.SIGSTOP)
    main(10**9)
while time.process_time() < float(sys.argv[1]):
    main(1000)
