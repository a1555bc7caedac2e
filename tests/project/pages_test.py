"""The README and docs/: their commands run, and what they name or link to exists."""

import os
import re
import shutil
import subprocess

from support import live

README, TUTORIAL = live.SOURCE / "README.md", live.SOURCE / "docs/start/tutorial.md"
ARCHITECTURE = live.SOURCE / "docs/internals/architecture.md"
PAGES = [page for pattern in ("*.md", "docs/**/*.md", "fuzz/*.md") for page in live.SOURCE.glob(pattern)]


def commands_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    return "".join(blocks).replace("\\\n", "").splitlines()


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def quoted_in(page):
    return re.findall(r"`([^`\n]+)`", re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S))


def text_of_code():
    return "\n".join(file.read_text() for folder in ("src", "agent", "profiler", "include", "cmake")
                     for file in (live.SOURCE / folder).rglob("*")
                     if file.suffix in (".c", ".h", ".cmake"))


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

    def test_paths_exist(self):
        """A path is given from the top of the checkout or from src/. Capitals stand for any name."""
        roots = live.SOURCE, live.SOURCE / "src"
        paths = {(page.name, path) for page in PAGES for path in quoted_in(page)
                 if re.fullmatch(r"(?!build|\.\.)[\w.]+/[\w./@-]*", path)
                 and any((root / path.split("/")[0]).is_dir() for root in roots)}
        self.assertIn(("CONTRIBUTING.md", "src/base/error.h"), paths)
        for page, path in paths:
            with self.subTest(f"{page}: {path}"):
                pattern = re.sub(r"[A-Z]{2,}", "*", path).rstrip("/")
                self.assertTrue(any(any(root.glob(pattern)) for root in roots))

    def test_the_architecture_names_real_code(self):
        code = text_of_code()
        words = {*re.findall(r"\w+", code), *re.findall(r"\bstruct \w+", code)}
        files = {file.name for file in (live.SOURCE / "src").rglob("*")}
        quoted = quoted_in(ARCHITECTURE)
        names = {name.removesuffix("()") for name in quoted if re.fullmatch(r"(struct )?\w+(\(\))?", name)}
        self.assertIn("struct collector", names)
        self.assertEqual(names - words - files, set())
        self.assertEqual({name for name in quoted if re.fullmatch(r"\w+\.[ch]", name)} - files, set())

    def test_the_architecture_lists_every_folder(self):
        folders = re.findall(r"^dwell_folder\(\w+ ([\w/]+)", (live.SOURCE / "src/folders.cmake").read_text(), re.M)
        self.assertIn("base", folders)
        self.assertEqual(set(folders) - set(quoted_in(ARCHITECTURE)), set())

    def test_the_code_names_real_pages(self):
        pages = set(re.findall(r"\bdocs/[\w/-]+\.md", text_of_code()))
        self.assertIn("docs/internals/recording-format.md", pages)
        self.assertEqual({page for page in pages if not (live.SOURCE / page).exists()}, set())

    def test_every_page_is_in_the_index(self):
        index = (live.SOURCE / "docs" / "README.md").read_text()
        pages = {f"{page.parent.name}/{page.name}" for page in live.SOURCE.glob("docs/*/*.md")}
        self.assertIn("start/tutorial.md", pages)
        self.assertEqual(pages - set(re.findall(r"\]\(([\w/-]+\.md)", index)), set())


if __name__ == "__main__":
    live.main()
