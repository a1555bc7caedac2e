"""gmon.out from programs built with -pg, against gprof's own reading of it."""

import platform
import re
import shutil
import subprocess

from support.live import LiveTest, main


class Gmon(LiveTest):
    def run_instrumented(self, *flags):
        place = self.fresh_path("")
        place.mkdir()
        program = shutil.copy(self.compile("workloads/shares.c", "-pg", *flags), place / "shares")
        subprocess.run([program, "300"], cwd=place, check=True, capture_output=True)
        return program, place / "gmon.out"

    def test_as_gprof_reads_it(self):
        self.need("gprof")
        for flags in [[], ["-O0", "-no-pie"]] + [["-m32"]] * (platform.machine() == "x86_64"):
            with self.subTest(flags):
                program, path = self.run_instrumented(*flags)
                flat = subprocess.run(["gprof", "-bp", program, path], check=True, capture_output=True, text=True)
                rows = {row["name"]: row for row in self.report(path, "--no-inline")["rows"]}
                for name in "heavy", "light":
                    seconds, calls = re.search(rf"^ *\S+ +\S+ +(\S+) +(\d+) .* {name}$", flat.stdout, re.M).groups()
                    self.assertAlmostEqual(rows[name]["self_us"], float(seconds) * 1e6, delta=10_001)
                    self.assertEqual((rows[name]["calls"], int(calls)), (3, 3))

    def test_program_must_be_the_one_that_ran(self):
        program, path = self.run_instrumented()
        moved = shutil.move(program, self.folder / "moved")
        other = shutil.copy(self.compile("names/hidden.c", "-pg"), program)
        self.assertIn("dwell report PROGRAM", self.dwell("report", path, status=2).stderr)
        self.assertIn("not the build that wrote", self.dwell("report", other, path, status=2).stderr)
        self.assertIn("heavy", self.dwell("report", moved, path).stdout)
        path.write_bytes(path.read_bytes()[:100])
        self.assertIn("offset 20: the file ends", self.dwell("report", moved, path, status=2).stderr)


if __name__ == "__main__":
    main()
