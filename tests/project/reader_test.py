"""The reading side works without the recording side, and each view gets what it needs."""

import json
import subprocess

from support import live

RECORDINGS = sorted((live.SOURCE / "tests" / "fixtures").glob("*/*.dwell"))
VIEWS = sorted(path.stem.removeprefix("view_") for path in (live.SOURCE / "src").rglob("view_*.c"))


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, json.loads(done.stdout or "null"), done.stderr


class Reader(live.LiveTest):
    def test_each_view_is_what_dwell_reports(self):
        """dwell loads only what a view declares, so one that declares too little differs here."""
        with_rows = set()
        for view in VIEWS:
            for recording in RECORDINGS:
                with self.subTest(view=view, recording=recording.name):
                    alone = run(live.BUILD / "reader", view, recording)
                    self.assertEqual(alone, run(self.program, "report", "-v", view, "--format", "json", recording))
                    if alone[0] == 0 and alone[1]["rows"]:
                        with_rows.add(view)
        self.assertLessEqual({"functions", "tree", "lines", "threads", "waits", "frames"}, with_rows)


if __name__ == "__main__":
    live.main()
