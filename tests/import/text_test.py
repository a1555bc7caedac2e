"""Folded stacks and the text of perf script, as tools write them and as people save them."""

import gzip

from support.live import LiveTest, main

FOLDED = "main;größe berechnen;worker 2 10\nmain;step_[i];read_[k] 5\n[truncated];leaf 3\n"
STACKS = {("main", "größe berechnen", "worker_2"): 10, ("main", "step_[i]", "read_[k]"): 5,
          ("[truncated]", "leaf"): 3}

SCRIPT = """\
# captured somewhere
Web Content 7  100/101 [003]  5.000100:       2000 cpu_core/cycles/P:
\tffffffff81000010 do_read+0x10 ([kernel.kallsyms])
\t          401200 step+0x2 (inlined)
\t          401200 größe(int, char (*)(int))+0x20 (/opt/my app (new)/run)
\t          401100 main+0x8 (/opt/my app (new)/run)

dd  200/200 [000]  5.000200:        500 cpu_atom/cycles/P:
\t    7f0000001234 [unknown] (/usr/lib/libz.so.1)
\tffffffffffffffff [unknown] ([unknown])

dd  200/200 [000]  5.000300: sched:sched_switch: prev_comm=dd prev_pid=200 ==> next_pid=0
\t          401100 main+0x8 (/usr/bin/dd)
"""


def as_people_save(text):
    yield text.replace("\n", "\r\n")
    yield "\ufeff" + text
    yield "\n\n" + text.replace("\n", "  \n\n")
    yield text.rstrip("\n")


class Text(LiveTest):
    def write(self, contents):
        path = self.fresh_path(".txt")
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def refusal(self, contents):
        return self.dwell("report", self.write(contents), status=2).stderr

    def test_folded(self):
        for text in FOLDED, *as_people_save(FOLDED), gzip.compress(FOLDED.encode()):
            self.assertEqual(self.folded(self.write(text)), STACKS, text)
        self.assertEqual(self.folded(self.write(FOLDED), "--no-inline")[("main", "read_[k]")], 5)

    def test_fractions_keep_their_shares_and_claim_no_interval(self):
        rows = self.report(self.write("a;b 0.75\na;c 2.5e-1\n"), "--sort", "name")["rows"]
        self.assertEqual([(row["name"], row["total_pct"]) for row in rows], [("a", 100), ("b", 75), ("c", 25)])
        self.assertIsNone(rows[1].get("total_pct_low"))

    def test_broken_folded_stacks_give_the_line_and_the_cause(self):
        for text, cause in [("a;b 1\n\na;c\n", "line 3: it does not end in"), ("a;b\na;c 1\n", "line 1"),
                            ("a;b 1\na;c -2\n", "line 2: the weight is negative"), ("a;b 1\na 1,5\n", "line 2"),
                            ("a;b 1\na nan\n", "line 2"), ("a;b 1e300\n", "limit"), ("a;b 0\n", "no samples"),
                            ("a;b 0.00001\n", "too small"), ("a;" * (1 << 20) + "b 1\n", "deeper"),
                            ("\n\n", "not a profile"), ("a;b 1\n".encode("utf-16"), "UTF-16")]:
            self.assertIn(cause, self.refusal(text))

    def test_script(self):
        for text in SCRIPT, *as_people_save(SCRIPT), SCRIPT.replace("\t", "        "):
            path = self.write(text)
            self.assertEqual(self.folded(path), {
                ("main", "größe(int, char (*)(int))", "step_[i]", "do_read_[k]"): 2000,
                ("[truncated]", "[libz.so.1]"): 500}, text)
            self.assertEqual(self.folded(path, "--metric", "sched:sched_switch"), {("main",): 1})
        self.assertEqual(sum(self.folded(path, "--thread", "Web Content 7").values()), 2000)
        self.assertEqual(sum(self.folded(path, "--process", "200").values()), 500)

    def test_threads_with_odd_names_are_kept_and_claim_no_wall_time(self):
        names = ["#2 worker", "# 3", "#", "pool 1 io:", "PERF_RECORD_x", "a: 7 b", "12 34", "[004]"]
        text = "# ========\n# cmdline : perf record -e cycles: 1.5: x\n# CPU 0: Core ID 0, Socket ID 0\n#\n"
        for tid, name in enumerate(names, 101):
            text += (f"{name:>16} 100/{tid} {tid}.000000: PERF_RECORD_COMM: {name}:100/{tid}\n"
                     f"{name:>16} 100/{tid} {tid}.500000: 1000000 cpu-clock:\n\t1130 on_PERF_RECORD_x+0x10 (/app)\n\n")
        path = self.write(text)
        rows = self.report(path, "--view", "threads")["rows"]
        self.assertEqual({row["tid"]: row["name"] for row in rows}, dict(enumerate(names, 101)))
        self.assertEqual({row.get("wall_us") for row in rows}, {None})
        self.assertEqual(self.folded(path), {("on_PERF_RECORD_x",): 1000 * len(names)})

    def test_mangled_overloads_stay_apart(self):
        path = self.write("a 1 1.0: 7 cycles:\n\t10 _Z4drawi (x)\n\t20 _Z4drawd.cold (x)\n")
        self.assertEqual(self.folded(path), {("draw(double)", "draw(int)"): 7})

    def test_modes_of_one_event_stay_apart(self):
        path = self.write("a 1 1.0: 7 cycles:u: 10 f (x)\na 1 1.1: 9 cycles:k: 20 g (x)\n")
        self.assertEqual(sum(self.folded(path).values()), 7)
        self.assertEqual(sum(self.folded(path, "--metric", "cycles:k").values()), 9)

    def test_broken_script_gives_the_line(self):
        self.assertIn("line 14: it is neither", self.refusal(SCRIPT + "Warning! something else\n"))


if __name__ == "__main__":
    main()
