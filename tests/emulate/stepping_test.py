"""Every address, branch and known value of the emulator, against single-stepping."""

import pathlib
import platform
import subprocess
import unittest

from support import live


@unittest.skipUnless(platform.machine() == "x86_64", "only x86-64 is emulated")
class Stepping(live.LiveTest):
    def check(self, *command):
        done = subprocess.run([live.BUILD / "emulator-check", "16", "400", "0", *command],
                              capture_output=True, text=True, check=True)
        counts = live.truths(done.stdout)
        self.assertGreater(counts["addresses"], 100)
        self.assertGreater(counts["branches"], 10)
        wrong = [counts[f"wrong_{what}"] for what in ("addresses", "branches", "values")]
        self.assertEqual(wrong, [0, 0, 0], done.stderr)

    def test_vector_code(self):
        self.need("clang")
        for compiler in ("gcc", "clang"):
            for target in ("-march=x86-64", "-march=native"):
                with self.subTest(compiler=compiler, target=target):
                    self.check(self.compile("explain/vectors.c", "-O3", target, compiler=compiler))

    def test_floating_point_instructions(self):
        flags = pathlib.Path("/proc/cpuinfo").read_text().split()
        wide = ["wide"] if "avx2" in flags and "fma" in flags else []
        self.check(self.compile("explain/floating.c", "-O2"), *wide)

    def test_a_real_program(self):
        self.need("sqlite3")
        self.check("sqlite3", ":memory:", """with recursive n(i) as (select 1 union all
            select i + 1 from n) select sum(length(hex(i * 7919 % 1009))) from n""")


if __name__ == "__main__":
    live.main()
