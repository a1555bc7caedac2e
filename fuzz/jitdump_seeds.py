"""Writes small jitdump files. Usage: jitdump_seeds.py FOLDER DWELL"""

import struct
import sys
from pathlib import Path


def record(kind: int, body: bytes) -> bytes:
    return struct.pack("<IIQ", kind, 16 + len(body), 5) + body


for name, padding, shift in ("plain", 0, 0), ("v8", 0xDEADBEEF, 0x40):
    (Path(sys.argv[1]) / name).write_bytes(
        struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, padding, 1, 0, 0)
        + record(2, struct.pack("<3Q2I", 0x1000, 1, 0x1000 + shift, 7, 0) + b"/app/a.js\0")
        + record(0, struct.pack("<2I4Q", 1, 1, 0x1000, 0x1000, 8, 1) + b"f /app/a.js:1:2\0" + bytes(8))
        + record(1, struct.pack("<2I5Q", 1, 1, 0x2000, 0x1000, 0x2000, 8, 1)))
