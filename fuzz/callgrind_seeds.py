"""Files as Callgrind, Cachegrind and dwell write them."""

from seeding import FOLDER, build, export, output_of

(FOLDER / "exported").write_bytes(export("callgrind"))
program = build("program", "count/loops.c", "-g", "-static")
for name, tool, *options in (
    ("lines", "callgrind"),
    ("jumps", "callgrind", "--dump-instr=yes", "--collect-jumps=yes", "--toggle-collect=main"),
    ("caches", "cachegrind"),
):
    output_of("valgrind", "-q", f"--tool={tool}", f"--{tool}-out-file={name}", *options, program, "1")
program.unlink()
