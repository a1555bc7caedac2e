"""Merging and reading the files of a job of 1,000 ranks."""

import sys

from harness import BUILD, DWELL, SCRATCH, need, run, show

RANKS, SAMPLES = 1000, 10000
QUERY = ("with recursive n(i) as (select 1 union all select i + 1 from n where i < 700000) "
         "select count(*) from "
         "(select printf('%x', i * 7919 % 100003) t, sum(i) from n group by t)")

need("sqlite3")
run("cmake", "--build", BUILD, "--target", "make_ranks")
run(DWELL, "record", "-F", SAMPLES, "-o", "one.dwell", "--", "sqlite3", ":memory:", QUERY)
run(BUILD / "make_ranks", "one.dwell", RANKS, SAMPLES)

merge = run(DWELL, "merge", "-o", "merged.dwell", *sorted(SCRATCH.glob("job.*.dwell")))
if f"{RANKS} ranks" not in merge.stderr:
    sys.exit(merge.stderr)
what = f"{RANKS:,} ranks of {SAMPLES:,} samples"
show(f"merge {what}", merge.wall_s, "s", at_most=20)
show(f"merge {what}, peak memory", merge.peak_mb, "MB", at_most=1000)
ranks = run(DWELL, "report", "--view", "ranks", "merged.dwell")
show(f"--view ranks of {what}", ranks.wall_s, "s")
show(f"--view ranks of {what}, peak memory", ranks.peak_mb, "MB")
