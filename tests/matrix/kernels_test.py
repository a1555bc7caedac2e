"""What an ordinary user gets at each level of Yama and of perf_event_paranoid, on Debian's kernels in
an emulated x86-64 guest."""

import json
import os
import platform
import re
import shutil
import subprocess
import unittest

from support.live import BUILD, SOURCE, LiveTest, main

FOLDER = BUILD / "matrix" / "guest"
SCRIPTS = SOURCE / "scripts" / "guest"
KERNELS = ["linux-image-5.10.0-32-cloud-amd64/bullseye", "linux-image-cloud-amd64",
           "linux-image-6.12-cloud-amd64"]
# See tests/programs/sandbox/rights.sh.
CASES = "perfmon libprofiler 0,-1 0,0 0,1 0,3 1,2 1,4 2,2 2,3 3,2"


@unittest.skipUnless(platform.machine() == "x86_64", "the guest runs this machine's build")
class Kernels(LiveTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        subprocess.run([SCRIPTS / "fetch-root", FOLDER, "amd64", *KERNELS], check=True,
                       stdout=subprocess.DEVNULL)
        shutil.copy(cls.compile("sandbox/turns.c"), cls.program.parent / "turns")

    def check_recording(self, said, yama, paranoid, attaches):
        may_trace = yama < (1 if attaches else 2)
        remedy = f"ptrace_scope={0 if attaches else 1}" if yama < 3 else "reboot"
        self.assertEqual(f"ptrace_scope is {yama}" in said, not may_trace, said)
        self.assertEqual(remedy in said, not may_trace, said)
        self.assertEqual("perf_event_paranoid is" in said, paranoid > 2, said)
        if paranoid > 2 and not may_trace:
            self.assertRegex(said, r"(?s)perf_event_paranoid=2.*status 125")
            return
        self.assertIn("status 0", said)
        self.assertRegex(said, r"(?m)^_start;.*;main;take_turns;heavy")
        self.assertRegex(said, r"sleep +nap" if may_trace else r"(sleep|poll|unknown call) +\[no stack\]")
        self.assertNotRegex(said, r"(sleep|poll|unknown call) +\[no stack\] \(idle\)")

    def check_doctor(self, said, yama, paranoid):
        rows = {row["name"]: row for row in json.loads(said)["rows"]}
        by_perf = {"perf": 2, "rate": 2, "descriptors": 2, "kernel": 1, "machine": 0}
        by_yama = {"ptrace": 1, "memory": 1, "attach": 0}
        for setting, level, highest in (("perf_event_paranoid", paranoid, by_perf),
                                        ("ptrace_scope", yama, by_yama)):
            for name, most in highest.items():
                self.assertEqual(rows[name]["works"], level <= most, rows[name])
                if level > most:
                    self.assertIn(f"{setting} is {level}", rows[name]["obstacle"])

    def check_case(self, title, said):
        if title == "perfmon":
            self.assertIn("CAP_SYS_ADMIN", json.loads(said)["rows"][0]["obstacle"])
        elif title == "libprofiler":
            self.assertIn("execute_command", said)
            self.assertNotIn(";heavy", said)  # which is a child's
        else:
            levels, way = title.split()
            yama, paranoid = map(int, levels.split(","))
            if way == "doctor":
                self.check_doctor(said, yama, paranoid)
            else:
                self.check_recording(said, yama, paranoid, way == "attached")

    def check(self, version, cases=CASES):
        job = f"/dwell/tests/programs/sandbox/rights.sh {cases}"
        done = subprocess.run([SCRIPTS / "run", FOLDER, self.program.parent, job], capture_output=True,
                              text=True, env={**os.environ, "GUEST_KERNEL": version, "GUEST_CPUS": "1"})
        self.assertIn("== end", done.stdout, done.stderr)
        parts = re.split(r"(?m)^== (.*)\n", done.stdout)
        for title, said in zip(parts[1:-2:2], parts[2::2]):
            with self.subTest(title):
                self.check_case(title, said)

    def test_linux_5_10_whose_events_cannot_leave_children_out(self):
        self.check("5.10", "libprofiler 1,2")

    def test_linux_6_1(self):
        self.check("6.1")

    def test_linux_6_12(self):
        self.check("6.12")


main()
