"""The README and docs/: their commands run, their options exist, and their links lead somewhere."""

import os
import re
import shutil
import subprocess

from support import live

README, TUTORIAL = live.SOURCE / "README.md", live.SOURCE / "docs/start/tutorial.md"
PAGES = [page for pattern in ("*.md", "docs/**/*.md", "fuzz/*.md") for page in live.SOURCE.glob(pattern)]


def commands_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    return "".join(blocks).replace("\\\n", "").splitlines()


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


class Pages(live.LiveTest):
    def follow(self, page):
        """Runs a page's commands in a copy of the checkout. .ci/run itself runs those of make."""
        checkout = self.fresh_path("")
        shutil.copytree(live.SOURCE / "examples", checkout / "examples")
        (checkout / "build").symlink_to(self.program.parent)
        script = "\n".join(line for line in commands_of(page) if not re.match("(sudo )?make", line))
        path = f"{self.program.parent}:{os.environ['PATH']}"
        done = subprocess.run(["sh", "-e", "-c", script], cwd=checkout, text=True, timeout=300,
                              env={**os.environ, "PATH": path, "DISPLAY": "", "WAYLAND_DISPLAY": ""},
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, done.stdout)
        return checkout, done.stdout

    def test_the_readme_works(self):
        checkout, output = self.follow(README)
        self.assertIn("Hottest functions", output)
        self.assertTrue((checkout / "profile.html").exists())

    def test_the_tutorial_works(self):
        _, output = self.follow(TUTORIAL)
        self.assertIn("merge_records.c:39", output)
        self.assertIn("merge_keys", output)
        self.assertEqual(len(set(re.findall(r"^checksum (\w+)$", output, re.M))), 1)

    def test_options_exist(self):
        shown = {(command, option) for page in PAGES for line in commands_of(page)
                 for command, rest in re.findall(r"\bdwell ([a-z]+) (.*?)(?: -- | [#|&]|$)", line)
                 for option in re.findall(r"(?<!\S)--[a-z-]+", rest)}
        self.assertIn(("report", "--view"), shown)
        for command, option in shown:
            self.assertIn(option, self.dwell(command, "--help").stdout, command)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\(([^):#]*)#?([\w-]*)\)", page.read_text()):
                with self.subTest(f"{page.name}: {file}#{anchor}"):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors_of(target))

    def test_every_page_is_in_the_index(self):
        index = (live.SOURCE / "docs" / "README.md").read_text()
        pages = {f"{page.parent.name}/{page.name}" for page in live.SOURCE.glob("docs/*/*.md")}
        self.assertIn("start/tutorial.md", pages)
        self.assertEqual(pages - set(re.findall(r"\]\(([\w/-]+\.md)", index)), set())


if __name__ == "__main__":
    live.main()
