"""One message of each type, for each stream."""

import struct

from seeding import FOLDER

for stream in range(3):
    for kind in range(13):
        (FOLDER / f"{stream}-{kind}").write_bytes(struct.pack("<III", kind, stream, 10) + b"snapshot-1")
