"""Clicks through every screen in Chromium, on real recordings."""

from support.live import SOURCE, main
from node import VIEWER, NodeTest

MARKUP = "<img src=x onerror=alert(1)>"


class Browser(NodeTest):
    def test_every_screen(self):
        self.need("chromium")
        if not (VIEWER / "node_modules" / "playwright-core").exists():
            self.skipTest("Playwright is not installed: run `npm ci` in viewer/")
        game = self.compile("viewer/game.c", name="game")
        self.dwell("record", "-o", "game.dwell", "--locks", "--", game, 40, 100, "<b>&amp;</b>")
        self.dwell("record", "-o", "slow.dwell", "--", game, 40, 400)
        self.dwell("count", "-o", "counted.dwell", "--", game, 20)
        self.dwell("record", "-o", "merge.dwell", "--", self.compile(SOURCE / "examples" / "merge_records.c"))
        for rank, label in enumerate(["one", "two", "three"]):
            self.dwell("record", "-o", f"{label}.dwell", "--label", label, "--", game, 4, 100 + 300 * rank)
        for rank in range(2):
            self.dwell("record", "-o", "job.dwell", "--", game, 10, 100 + 700 * rank,
                       env={"PMI_RANK": str(rank), "PMI_SIZE": "2"})
        self.dwell("record", "-o", "regions.dwell", "--", self.compile("threads/regions.c", "-fopenmp"))
        self.generate("counters.dwell", seed=7)
        (self.folder / "markup.folded").write_text(
            f"main;{MARKUP} 60\nmain;</script><script>alert(2)</script> 30\nmain;=1+1,\"x\" 10\n")
        self.run_typescript("browser")


if __name__ == "__main__":
    main()
