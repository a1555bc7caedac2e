"""The page's sums equal those of `dwell report`, under each kind of filter."""

from support.live import main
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


class Totals(NodeTest):
    def test_the_page_adds_up_as_the_reports_do(self):
        self.generate("plain.dwell", seed=2)
        self.generate("marked.dwell", seed=7)
        self.dwell("record", "-o", "real.dwell", "--", self.compile("viewer/game.c"), 12)
        (self.folder / "pairs.callgrind").write_text(PAIRS)
        self.run_typescript("totals")


if __name__ == "__main__":
    main()
