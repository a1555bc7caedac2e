"""A missing optional library costs only its feature, and the feature says so."""

import os
import pty
import shutil
import subprocess

from support.live import BUILD, LiveTest, main, weight


class StandIns(LiveTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        shutil.copy(BUILD / "dwell-without-libraries", cls.program)

    def test_the_rest_works(self):
        program = self.compile("workloads/shares.c")
        path, _ = self.record(program, 300)
        self.assertGreater(weight(self.folded(path), "main", "heavy"), 0)
        self.assertIn("heavy", self.dwell("explain", path).stdout)
        listing = self.dwell("annotate", "heavy", path)
        self.assertRegex(listing.stdout + listing.stderr, "(?s)shares.c.*built without Zydis")
        self.dwell("view", "-o", self.fresh_path(".html"), path)

    def test_each_feature_names_its_library(self):
        folded = self.fresh_path(".folded")
        folded.write_text("main;work 5\n")
        for library, command in {
                "SQLite": ["export", "--format", "sqlite", "-o", self.fresh_path(".db"), folded],
                "libcurl": ["push", "--url", "http://127.0.0.1:1", "--name", "app", folded]}.items():
            self.assertIn(f"built without {library}", self.dwell(*command, status=2).stderr)
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        shell = subprocess.run([self.program, "shell"], stdin=theirs, stdout=theirs, text=True,
                               stderr=subprocess.PIPE, timeout=60)
        self.assertIn("built without libedit", shell.stderr)


main()
