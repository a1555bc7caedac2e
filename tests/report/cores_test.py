"""A long recording is analysed on several cores, which must change no figure."""

import os
import subprocess

from support.live import BUILD, LiveTest, main


class Cores(LiveTest):
    def test_one_core_and_all_give_the_same_answers(self):
        cores = os.sched_getaffinity(0)
        if len(cores) < 2:
            self.skipTest("needs two cores")
        path = self.folder / "long.dwell"
        subprocess.run([BUILD / "generate-recording", path, "2", "140000", "8", "60"], check=True)
        for command in ["report", "--view", "summary"], ["explain", "--format", "json"]:
            alone, shared = (subprocess.check_output([*prefix, BUILD / "dwell", *command, path])
                             for prefix in (["taskset", "-c", str(min(cores))], []))
            self.assertIn(b"The whole run", alone)
            self.assertEqual(alone, shared)


if __name__ == "__main__":
    main()
