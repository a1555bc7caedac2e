"""Writes scripts for the shell. Usage: shell_seeds.py FOLDER DWELL"""

import sys
from pathlib import Path

SCRIPTS = {
    "selecting": 'select routine in sol*, "read(char*, int)"\nselect loop at a.c:4-9,12\n'
                 "select pregion all\ndeselect block\nanalyze routine --limit 2\nshow\n",
    "collecting": "collect cpu wall_clock counts call_graph events page-faults,cycles\n"
                  "set frequency 99\nset source ptrace\nset locks on\nanalyze\n",
    "filtering": "focus ^so.*e$ # comment\nhide dot\nno-inline\nlimit 3\nmetric samples\n"
                 "set format json\nfunctions\ncallers solve\ntree --sort total\nreset\n",
    "others": "help\nhelp set\nrun ./a 'b c' < in >> out\nannotate so\nsave \\#x\nquit\n",
}

for name, script in SCRIPTS.items():
    (Path(sys.argv[1]) / name).write_text(script)
