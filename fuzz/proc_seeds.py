"""The files of a real process."""

from seeding import FOLDER, output_of

for name in "stat", "status", "maps":
    (FOLDER / name).write_bytes(output_of("cat", f"/proc/self/{name}"))
