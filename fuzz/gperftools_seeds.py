"""Writes gperftools profiles of both word sizes. Usage: gperftools_seeds.py FOLDER DWELL"""

import os
import struct
import sys
from pathlib import Path

WORDS = [0, 3, 0, 10000, 0,
         5, 3, 0x401100, 0x401200, 0x401300,
         2, 2, 0x7000010, 0x20000001,
         1, 1, 0x999,
         0, 1, 0]


def main(folder: Path) -> None:
    program = os.path.realpath("/bin/true")
    maps = (f"00400000-00410000 r-xp 00000000 08:01 {os.stat(program).st_ino} {program}\n"
            "00410000-00411000 rw-p 00000000 00:00 0 [heap]\n"
            "07000000-07001000 r-xp 00001000 08:01 7 /missing/lib a.so (deleted)\n"
            "08000000-08001000 r-xp 00000000 00:00 0 [vdso]\n"
            "20000000-20001000 ---p 00000000 00:00 0 [truncated]\n")
    for name, word in {"narrow": "I", "wide": "Q"}.items():
        (folder / name).write_bytes(struct.pack(f"<{len(WORDS)}{word}", *WORDS) + maps.encode())


main(Path(sys.argv[1]))
