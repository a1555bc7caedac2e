"""Small programs with several kinds of debug information, and a map of JIT code."""

import lzma
import struct

from seeding import FOLDER, build, output_of


def with_section(name, section, contents):
    (FOLDER / name).write_bytes(contents)
    output_of("objcopy", "--strip-all", f"--add-section={section}={name}", "c", "stripped")
    (FOLDER / "stripped").rename(FOLDER / name)


build("c", "workloads/shares.c", "-g")
build("old-packed", "workloads/shares.c", "-gdwarf-4", "-gz")
build("narrow", "workloads/shares.c", "-g", "-m32")
build("c++", "languages/shapes.cpp", "-g", compiler="c++")
build("library", "workloads/shares.c", "-shared", "-fPIC")
program = (FOLDER / "c").read_bytes()
with_section("mini", ".gnu_debugdata", lzma.compress(program, check=lzma.CHECK_NONE))
# A real Go program is too large, so this table has one function, at the entry point.
with_section("go", ".gopclntab",
             struct.pack("<I2xBBQ8x8sQ16xQQ", 0xFFFFFFF1, 1, 8, 1, program[24:32], 72, 80, 88) + b"main.f\0\0" +
             bytes([0, 2, 4, 16, 12, 0, 0, 0]) + struct.pack("<8I", 0, 12, 16, 0, 0, 0, 0, 1))
(FOLDER / "map").write_text("1000 40 JS:*run a.js:1:2\n1020 8 _ZN1a1bEv.cold\n2000 4 __plate_MOD_relax\n")
