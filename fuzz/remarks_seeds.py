"""Writes lines in the form of GCC's and Clang's remarks. Usage: remarks_seeds.py FOLDER DWELL"""

import sys
from pathlib import Path

SEEDS = {
    "gcc": "a.c:5:3: optimized: loop vectorized using 32 byte vectors\n"
           "a.c:9:3: missed: couldn't vectorize loop\n"
           "a.c:10:9: missed: not vectorized: control flow in loop.\n",
    "clang": "b.c:4:9: remark: loop not vectorized: no [-Rpass-analysis=loop-vectorize]\n"
             "b.c:3:5: remark: loop not vectorized [-Rpass-missed=loop-vectorize]\n"
             "b.c:8:5: remark: unrolled loop by a factor of 2 [-Rpass=loop-unroll]\n",
}

for name, text in SEEDS.items():
    (Path(sys.argv[1]) / name).write_text(text)
