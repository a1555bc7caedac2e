"""The page's sums equal those of `dwell report`, under each kind of filter."""

from support.live import main
from viewer.node import NodeTest


class Totals(NodeTest):
    def test_the_page_adds_up_as_the_reports_do(self):
        self.generate("plain.dwell", seed=2)
        self.generate("marked.dwell", seed=7)
        self.run_typescript("totals")


if __name__ == "__main__":
    main()
