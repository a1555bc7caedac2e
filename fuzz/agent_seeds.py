"""Writes well-formed contents of the agent's memory. Usage: agent_seeds.py FOLDER DWELL"""

import struct
import sys
from pathlib import Path

PID, MUTEX, SEALED, ADDRESS, PAGE = 5000000, 1, 3, 0x404040, 0x410000
(START, STOP, TASK_BEGIN, TASK_END, COUNTER, FRAME_BEGIN, FRAME_END, FRAME_WHOLE, THREAD_NAME,
 FIRST_USE, WAITED, RELEASED, HEAP_BEGIN, HEAP_RELEASED, HEAP_ALLOCATED, STACK_PIECE,
 SCRIPT_PIECE) = range(1, 18)
ALLOCATIONS, RELEASES = range(3, 8), range(8, 14)  # the actions of heap records


def record(kind: int, body: bytes = b"", depth: int = 0) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("<QHHI", 0, kind, 16 + len(body), depth) + body


def area(*records: bytes) -> bytes:
    block = b"".join(records)
    return struct.pack("<HHIIQQ4I", 1, 1, MUTEX, PID, ADDRESS, 1000, SEALED, PID, PID,
                       len(block)) + block


def main(folder: Path) -> None:
    lock = struct.pack("<QQQII14Q", ADDRESS, 1000, 0, 0, PID, 0x401000, 0x7000, *[0] * 12)
    stack = struct.pack("<15Q", 0x401000, 0x7000, *[0] * 13) + bytes(64)
    seeds = {
        "tasks": area(record(TASK_BEGIN, b"outer\0"), record(TASK_BEGIN, b"inner\0", 1),
                      record(COUNTER, struct.pack("<d", 1.5) + b"queue\0"),
                      record(TASK_END, depth=1), record(TASK_END)),
        "frames": area(record(THREAD_NAME, b"worker\0"), record(FRAME_BEGIN, b"tick\0"),
                       record(STOP), record(FRAME_END, b"tick\0"), record(START),
                       record(FRAME_WHOLE, struct.pack("<QQ", 1, 2) + b"tick\0")),
        "locks": area(*(record(kind, lock + bytes(64)) for kind in (FIRST_USE, WAITED, RELEASED))),
        "deep": area(record(STACK_PIECE, bytes(64)), record(WAITED, lock + bytes(64), 1)),
    }
    for allocation in ALLOCATIONS:
        for release in RELEASES:
            made = record(HEAP_ALLOCATED, struct.pack("<4Q", PAGE, 8192, 4096, allocation) + stack)
            seeds[f"heap-{allocation}-{release}"] = area(
                record(HEAP_BEGIN, bytes(32)), made,
                record(HEAP_RELEASED, struct.pack("<4Q", PAGE, 4096, 0, release)), made)
    for name, contents in seeds.items():
        (folder / name).write_bytes(contents)


main(Path(sys.argv[1]))
