"""Recordings made by releases open whole, and give the fields and values that they gave then.

Each folder of tests/fixtures holds the recordings of one format version, and in answers.json the
first row of some commands. Later releases may add fields to those, and must keep all that are there.
"""

import json
import re
import struct

from support import live

FOLDERS = sorted((live.SOURCE / "tests" / "fixtures").glob("version-*"))


def version_of(recording):
    return struct.unpack_from("<8sI", recording.read_bytes())[1]


class Released(live.LiveTest):
    def assert_holds(self, found, wanted, where):
        if isinstance(wanted, dict):
            for name, value in wanted.items():
                self.assertIn(name, found, where)
                self.assert_holds(found[name], value, f"{where}.{name}")
        elif isinstance(wanted, list):
            self.assertGreaterEqual(len(found), len(wanted), where)
            for index, value in enumerate(wanted):
                self.assert_holds(found[index], value, f"{where}[{index}]")
        else:
            self.assertEqual(found, wanted, where)

    def test_the_current_version_has_a_fixture(self):
        path, _ = self.record("true")
        kept = {version_of(recording) for folder in FOLDERS for recording in folder.glob("*.dwell")}
        self.assertIn(version_of(path), kept)

    def test_answers_stay(self):
        for folder in FOLDERS:
            for command, wanted in json.loads((folder / "answers.json").read_text()).items():
                *words, recording = command.split()
                with self.subTest(f"{folder.name}: {command}"):
                    found = json.loads(self.dwell(*words, "--format", "json", folder / recording).stdout)
                    self.assert_holds(found, wanted, "")
                    self.assertFalse(re.search("cut short|damaged", " ".join(found["warnings"])))


if __name__ == "__main__":
    live.main()
