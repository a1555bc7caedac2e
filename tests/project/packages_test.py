"""scripts/install-packages, against stand-ins for apt, dpkg and sudo."""

import shutil
import subprocess

from support.live import SOURCE, LiveTest, main

APT_GET = """
case " $* " in *" libcurl4-openssl-dev "*)
    case " $* " in *" --no-remove "*) exit 100;; *) echo removed;; esac;;
esac
case " $* " in *" --simulate "*) ;; *) echo "apt-get $*";; esac
"""


class Packages(LiveTest):
    def install(self, user, **tools):
        folder = self.fresh_path("")
        folder.mkdir()
        for name in ("dirname", "cat", "sed", "sort", "grep", "env", "true"):
            (folder / name).symlink_to(shutil.which(name))
        tools.update({"id": f"echo {user}", "apt-get": APT_GET, "dpkg-query": "echo installed gcc",
                      "apt-cache": "echo Candidate: 1"})
        for name, script in tools.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
        return subprocess.run([SOURCE / "scripts/install-packages", "build"], check=True, text=True,
                              capture_output=True, env={"PATH": str(folder)})

    def test_a_package_that_would_remove_another_is_left_out(self):
        for done in self.install(0), self.install(1000, sudo='exec "$@"'):
            self.assertNotIn("removed", done.stdout)
            self.assertRegex(done.stdout, "apt-get install .* libelf-dev ")
            self.assertIn("libcurl4-openssl-dev conflicts", done.stderr)

    def test_it_goes_on_without_root(self):
        for done in self.install(1000), self.install(1000, sudo="exit 1"):
            self.assertEqual(done.stdout, "")
            self.assertRegex(done.stderr, "apt-get install .*libelf-dev")


main()
