"""Small programs with each kind of unwind table, and with none."""

from seeding import build

NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
VARIANTS = {
    "optimised": [],
    "frame-pointers": ["-O0"],
    "narrow": ["-m32"],
    "debug-frame": ["-g1", "-gz", *NO_TABLES],
    "no-tables": NO_TABLES,
}
for name, flags in VARIANTS.items():
    build(name, "unwind/stepped.c", *flags)
build("aarch64", "unwind/freestanding.c", "--target=aarch64-linux-gnu", "-nostdlib", "-fuse-ld=lld",
      "-mbranch-protection=standard", compiler="clang")
