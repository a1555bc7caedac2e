"""Plays the scenes that its arguments name. Each works for long enough to be sampled.

A line that a test looks for ends in a comment that starts with `line:`.
"""
import ctypes
import gc
import os
import resource
import subprocess
import sys
import threading
import time


def stops():
    return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw


def work(seconds=0.08, least_stops=20):
    """A recorder that is late in stopping the thread for its frames gets a second more."""
    end, wanted = time.thread_time() + seconds, stops() + least_stops
    while time.thread_time() < end + (stops() < wanted):
        for _ in range(2000):
            pass


def called_back():
    work()  # line: called_back


def native():
    library = ctypes.CDLL("./libbetween.so")
    library.call_back(ctypes.CFUNCTYPE(None)(called_back))  # line: native


class Shape:
    def area(self):
        def größe_面积():
            work()
        größe_面积()


def names():
    Shape().area()
    exec(compile("def 𐐨(): work()\n𐐨()", "ünï/код😀.py", "exec"), {"work": work})


def produce():
    work()
    yield


async def handle():
    for _ in produce():
        pass


async def serve():
    await handle()


def coroutines():
    try:
        serve().send(None)
    except StopIteration:
        pass


def reuse():
    """Each pair is freed before the next is made, which then gets the same addresses."""
    for number in range(100, 250):
        scope = {"work": work}
        exec(compile(f"def inner_{number}(): work(0.0005, 0)\ndef outer_{number}(): inner_{number}()",
                     f"<made {number}>", "exec"), scope)
        scope[f"outer_{number}"]()
        scope.clear()


def garbage():
    cycles = [[] for _ in range(50000)]
    end = time.thread_time() + 0.08
    while time.thread_time() < end:
        gc.collect()  # line: garbage
    return cycles


def descend(depth):
    return descend(depth - 1) if depth else work()


def deep():
    descend(900)


def doze():
    time.sleep(0.25)  # line: doze


def hog(done):
    work(0.25)
    done.append(True)


def poll(done):
    while not done:
        time.sleep(0.0005)


def threads():
    done = []
    crew = [threading.Thread(target=doze), threading.Thread(target=poll, args=[done]),
            threading.Thread(target=hog, args=[done])]
    for thread in crew:
        thread.start()
    for thread in crew:
        thread.join()


def forked():
    work()


def started():
    work(0.2)


def beside_children():
    work()


def children():
    child = os.fork()
    if not child:
        forked()
        os._exit(0)
    os.waitpid(child, 0)
    subprocess.run([sys.executable, __file__, "started"], check=True)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE):
        helper = threading.Thread(target=beside_children)
        helper.start()
        helper.join()


def allocate():
    for _ in range(10):
        bytes(10 << 20)


def wait_for_input():
    sys.stdin.read()


def work_until_killed():
    while True:
        work()


def service():
    threading.Thread(target=work_until_killed, daemon=True).start()
    print("ready", flush=True)
    wait_for_input()


for scene in sys.argv[1:]:
    globals()[scene]()
