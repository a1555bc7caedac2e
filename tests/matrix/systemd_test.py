"""Runs guest/service.py, and so the example unit under systemd, in an emulated x86-64 guest."""

import platform
import subprocess
import unittest

from support.live import BUILD, SOURCE, main

FOLDER = BUILD / "matrix" / "systemd"
SCRIPTS = SOURCE / "scripts" / "guest"


@unittest.skipUnless(platform.machine() == "x86_64", "the guest runs this machine's build")
class Systemd(unittest.TestCase):
    def test_the_example_unit_follows_its_service(self):
        subprocess.run([SCRIPTS / "fetch-root", FOLDER, "amd64", "linux-image-cloud-amd64", "systemd", "util-linux"],
                       check=True, stdout=subprocess.DEVNULL)
        done = subprocess.run([SCRIPTS / "run", FOLDER, BUILD, "python3 -B /dwell/tests/matrix/guest/service.py"],
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


main()
