"""dwell pprof, on profiles whose every count is known."""

import ctypes.util
import os
import re
import struct
import subprocess

from support import live
from support.live import weight

BASE = 0x400000


class Pprof(live.LiveTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.target = cls.compile("workloads/saw.c", "-no-pie")
        symbols = subprocess.run(["nm", cls.target], capture_output=True, text=True).stdout
        cls.at = {name: int(value, 16) for value, name in re.findall(r"^(\w+) . (\S+)$", symbols, re.M)}

    def write(self, counts, word="Q", program=None):
        """`counts` maps each stack, from the leaf, to its samples."""
        words = [0, 3, 0, 10000, 0]
        for stack, count in counts.items():
            words += [count, len(stack.split()), *(self.at[name] + 2 for name in stack.split())]
        words += [0, 1, 0]
        maps = (f"{BASE:08x}-{BASE + 0x3000:08x} r-xp 00000000 08:01 {os.stat(self.target).st_ino} "
                f"{program or self.target}\n")
        path = self.fresh_path(".prof")
        path.write_bytes(struct.pack(f"<{len(words)}{word}", *words) + maps.encode())
        return path

    def usual(self, **how):
        return self.write({"left_leaf descend left _start": 60, "right_leaf descend right _start": 30,
                           "descend left _start": 10}, **how)

    def table(self, *flags):
        lines = self.dwell("pprof", *flags).stdout.splitlines()
        return [" ".join(line.split()) for line in lines]

    def test_the_columns(self):
        self.assertEqual(self.dwell("pprof", "--text", self.target, self.usual()).stdout,
                         "Total: 100 samples\n"
                         "      60  60.0%  60.0%       60  60.0% left_leaf\n"
                         "      30  30.0%  90.0%       30  30.0% right_leaf\n"
                         "      10  10.0% 100.0%      100 100.0% descend\n"
                         "       0   0.0% 100.0%      100 100.0% _start\n"
                         "       0   0.0% 100.0%       70  70.0% left\n"
                         "       0   0.0% 100.0%       30  30.0% right\n")

    def test_both_word_sizes_and_no_program(self):
        self.assertEqual(self.table(self.usual(word="I")), self.table(self.target, self.usual()))

    def test_a_program_that_has_moved(self):
        moved = self.usual(program="/gone/a server")
        self.assertEqual(self.table(self.target, moved), self.table(self.usual()))
        done = self.dwell("pprof", moved)
        self.assertIn("/gone/a server is missing", done.stderr)
        self.assertRegex(done.stdout, r"^Total: [1-9]\d* samples\n.")
        self.assertNotIn("leaf", done.stdout)

    def test_order_and_filters(self):
        path = self.usual()
        self.assertEqual(self.table("--cum", "--nodecount=3", path)[1:],
                         ["0 0.0% 0.0% 100 100.0% _start", "10 10.0% 10.0% 100 100.0% descend",
                          "0 0.0% 10.0% 70 70.0% left"])
        only_right = ["Total: 100 samples", "30 100.0% 100.0% 30 100.0% right_leaf"]
        self.assertEqual(self.table("--focus=right", path)[:2], only_right)
        self.assertEqual(self.table("--ignore", "^left$", path)[:2], only_right)

    def test_grains(self):
        path = self.usual()
        self.assertRegex(self.table("--lines", path)[1], r"^60 .* left_leaf /\S+/saw.c:\d+$")
        self.assertRegex(self.table("--files", path)[1], r"^100 100.0% .*/saw.c$")
        self.assertIn(f"{self.at['left_leaf'] + 2:016x} left_leaf", self.table("--addresses", path)[1])

    def test_a_base_is_subtracted(self):
        base = self.write({"left_leaf descend left _start": 20, "right_leaf descend right _start": 40})
        table = self.table(f"--base={base}", self.usual())
        self.assertEqual((table[0], table[1]), ("Total: 40 samples", "40 100.0% 100.0% 40 100.0% left_leaf"))
        self.assertIn("-10 -25.0% 100.0% -10 -25.0% right_leaf", table)
        self.assertEqual(self.table(f"--base={base}", "--drop_negative", self.usual())[1][:8], "40 80.0%")
        graph = self.dwell("pprof", "--dot", f"--base={base}", self.usual()).stdout
        self.assertIn("self 400 ms", graph)
        self.assertNotIn("right_leaf", graph)

    def test_listings(self):
        path = self.usual()
        self.assertRegex(self.dwell("pprof", "--list=^left_l", self.target, path).stdout,
                         r"(?s)600 ms.*SPIN\(900000\)")
        self.assertRegex(self.dwell("pprof", "--disasm=^left_l", self.target, path).stdout, r"\bret\b")

    def test_graphs(self):
        path = self.usual()
        self.assertIn("right_leaf", self.dwell("pprof", "--dot", path).stdout)
        self.assertNotIn("right_leaf", self.dwell("pprof", "--dot", "--nodefraction=0.5", path).stdout)
        self.need("dot")
        self.assertIn("<svg", self.dwell("pprof", "--svg", "--edgefraction=0", path).stdout)

    def test_callgrind_and_collapsed(self):
        path = self.usual()
        self.assertRegex(self.dwell("pprof", "--callgrind", path).stdout, r"(?ms)^events:.*^fn=.*left_leaf")
        self.assertIn("_start;right;descend;right_leaf 30\n", self.dwell("pprof", "--collapsed", path).stdout)

    def test_a_stack_without_its_root_is_marked(self):
        stacks = self.folded(self.write({"left_leaf descend": 3, "left _start": 1}))
        self.assertEqual(stacks, {("[truncated]", "descend", "left_leaf"): 30000, ("_start", "left"): 10000})

    def test_a_cut_file_names_nothing_and_says_why(self):
        path = self.usual()
        path.write_bytes(path.read_bytes()[:8 * 13])
        done = self.dwell("pprof", self.target, path)
        self.assertIn("ends before its list of mappings", done.stderr)
        self.assertEqual(done.stdout.splitlines()[0], "Total: 60 samples")
        self.assertNotIn("leaf", done.stdout)

    def test_mistakes(self):
        path = self.usual()
        for flags, message in [(("--text", "--dot", path), "only one of"), ((), "name a program"),
                               ((self.target,), "name the profile"),
                               (("--dot", "--nodefraction=2", path), "nodefraction")]:
            self.assertIn(message, self.dwell("pprof", *flags, status=2).stderr)

    def test_a_file_from_the_real_library(self):
        library = ctypes.util.find_library("profiler")
        if not library:
            self.skipTest("gperftools is not installed")
        path = self.fresh_path(".prof")
        subprocess.run([self.compile("workloads/saw.c"), "5", "300"], check=True, capture_output=True,
                       env={"LD_PRELOAD": library, "CPUPROFILE": str(path)})
        stacks = self.folded(path)
        self.assertGreater(weight(stacks, "_start", "main", "left", "descend", "left_leaf"), 0)
        self.assertEqual(weight(stacks, "right", "left_leaf") + weight(stacks, "[truncated]"), 0)


if __name__ == "__main__":
    live.main()
