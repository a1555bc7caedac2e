"""`dwell view` as a command: where it writes, what it opens, and what it refuses."""

import os
import shutil
import subprocess

from support.live import LiveTest, main


class View(LiveTest):
    def setUp(self):
        (self.folder / "in.folded").write_text("main;work 5\n")

    def test_the_default_page_is_opened_only_where_there_is_a_display(self):
        opened = self.folder / "opened"
        os.mkfifo(opened)
        opener = self.folder / "xdg-open"
        opener.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
        opener.chmod(0o755)
        dark = {"PATH": str(self.folder), "DISPLAY": "", "WAYLAND_DISPLAY": ""}
        lit = {**dark, "DISPLAY": ":99"}
        self.dwell("view", "-o", "dark.html", "in.folded", env=dark)
        self.dwell("view", "-o", "closed.html", "--no-open", "in.folded", env=lit)
        done = self.dwell("view", "in.folded", env=lit)
        self.assertEqual(opened.read_text(), f"{self.folder.resolve()}/profile.html\n")
        self.assertIn("wrote profile.html", done.stderr)

    def test_the_page_refers_to_nothing_outside_itself(self):
        page = self.dwell("view", "-o", "-", "in.folded").stdout
        self.assertIn("default-src 'none'", page)
        self.assertEqual(page.count("</script>"), 3)
        self.assertNotRegex(page, r"\b(src|href)=\"(?!data:)")

    def test_it_never_writes_over_its_input(self):
        (self.folder / "base.folded").write_text("main;work 4\n")
        for name in ["in.folded", "base.folded"]:
            before = (self.folder / name).read_text()
            self.dwell("view", "-o", name, "--base", "base.folded", "in.folded", status=2)
            self.assertEqual((self.folder / name).read_text(), before)

    def test_bad_input_is_named_and_leaves_an_earlier_page(self):
        (self.folder / "kept.html").write_text("earlier")
        for words, cause in [(["absent.dwell"], "absent.dwell"),
                             (["--base", "absent.dwell", "in.folded"], "--base"),
                             (["--metric", "nonsense", "in.folded"], "nonsense")]:
            self.assertIn(cause, self.dwell("view", "-o", "kept.html", *words, status=2).stderr)
        self.assertEqual((self.folder / "kept.html").read_text(), "earlier")

    def test_without_its_engine_it_names_what_to_install(self):
        alone = self.folder / "alone"
        alone.mkdir()
        done = subprocess.run([shutil.copy(self.program, alone), "view", "in.folded"], cwd=self.folder,
                              capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 2)
        self.assertIn("wasi-libc", done.stderr)

    def test_a_very_deep_stack(self):
        (self.folder / "deep.folded").write_text("main;" + "a;b;" * 100_000 + "leaf 5\n")
        self.assertLess(len(self.dwell("view", "-o", "-", "deep.folded").stdout), 1_000_000)


if __name__ == "__main__":
    main()
