"""Runs programs built with -pg, and joins each profile with its program."""

import struct

from seeding import FOLDER, build, output_of

for name, flags in {"wide": [], "fixed": ["-no-pie"], "narrow": ["-m32"]}.items():
    program = build(name, "workloads/shares.c", "-pg", *flags)
    output_of(program, "100")
    profile = (FOLDER / "gmon.out").read_bytes()
    program.write_bytes(struct.pack("<H", len(profile)) + profile + program.read_bytes())
(FOLDER / "gmon.out").unlink()
