"""Small programs with several kinds of debug information, and a map of JIT code."""

from seeding import FOLDER, build

build("c", "workloads/shares.c", "-g")
build("old-packed", "workloads/shares.c", "-gdwarf-4", "-gz")
build("narrow", "workloads/shares.c", "-g", "-m32")
build("c++", "languages/shapes.cpp", "-g", compiler="c++")
(FOLDER / "map").write_text("1000 40 JS:*run a.js:1:2\n1020 8 _ZN1a1bEv.cold\n2000 4 __plate_MOD_relax\n")
