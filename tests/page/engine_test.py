"""The page's engine answers as the commands do, for every view and each kind of filter."""

import shutil

from support.live import SOURCE, main
from node import NodeTest

PAIRS = """# callgrind format
events: Ir
fn=main
1 10
cfn=middle
calls=2 5
2 350
cfn=leaf
calls=1 9
3 100
fn=middle
5 50
cfn=leaf
calls=3 9
6 300
fn=leaf
9 400
"""


class Engine(NodeTest):
    def test_it_answers_as_the_commands_do(self):
        self.generate("marked.dwell", seed=7, samples=2000)
        self.dwell("record", "-o", "real.dwell", "--locks", "--", self.compile("viewer/game.c"), 8)
        self.dwell("record", "-o", "heap.dwell", "--heap", "--", self.compile("memory/service.c"), 50_000, 100)
        (self.folder / "pairs.callgrind").write_text(PAIRS)
        shutil.copy(min((SOURCE / "tests/fixtures/version-1").glob("*.dwell")), self.folder / "old.dwell")
        views = sorted(path.stem.removeprefix("view_") for path in (SOURCE / "src").rglob("view_*.c"))
        self.run_typescript("engine", VIEWS=" ".join(views))


if __name__ == "__main__":
    main()
