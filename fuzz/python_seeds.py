"""The reads of one frame of 3.13, for every version to start from, and a script."""

import struct

from seeding import FOLDER, PROGRAMS

CODE, ASCII, WIDE = 0x5000, 0x64, 0x28


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def frame(previous, owner):
    return struct.pack("<QQ40xQ6xBx", CODE, previous, CODE + 204, owner)


def string(state, length, data):
    return struct.pack("<16xQ8xB", length, state) + data


running = frame(0x3000, 0) + struct.pack("<16xQ88xQ80x", 10, 1)
reads = (words(1, 1, 0, 0x1000, 0x2000) + running + words(0) + running + words(2) + b"\xef\x02" +
         string(ASCII, 3, b"run") + string(WIDE, 2, "é€".encode("utf-16-le")) + frame(0, 3) + bytes(64))
for version in range(5):
    (FOLDER / f"3.{10 + version}").write_bytes(bytes([version]) + reads)
(FOLDER / "script").write_text((PROGRAMS / "python" / "scenes.py").read_text()[:3000])
