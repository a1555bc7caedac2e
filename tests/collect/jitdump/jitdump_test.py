"""Generated code gets its names and lines from the runtime's jitdump file."""

from support.live import PROGRAMS, LiveTest, main, weight


class Jitdump(LiveTest):
    def lines(self, path):
        return self.report(path, "--view", "lines")["rows"]

    def test_an_address_has_the_name_of_its_time(self):
        program = self.compile("names/jitdump.c")
        for source, writing in ("auto", "late"), ("ptrace", "prompt"):
            with self.subTest(source=source, writing=writing):
                path, _ = self.record(program, writing, options=["--source", source], as_user=True)
                stacks = self.folded(path)
                first, second = (weight(stacks, "run_generated", name) for name in ("first", "second"))
                # A file that comes late costs the names of a sixteenth of the time before a reuse.
                self.assert_share(first, first + second, 1 / 3, self.effective_samples(path), 0.04)
                self.assertGreater(first + second, 0.7 * weight(stacks, "run_generated"))
                self.assertEqual({(row["name"], row["line"]) for row in self.lines(path)
                                  if row["file"] == "/app/script.toy"}, {("first", 3), ("second", 7)})

    def test_a_cut_file_loses_only_its_last_record(self):
        stacks = self.folded(self.record(self.compile("names/jitdump.c"), "cut")[0])
        for name in "first", "second", "[generated code]":
            self.assertGreater(weight(stacks, name), weight(stacks, "run_generated") / 8)

    def test_node(self):
        self.need("node")
        script = PROGRAMS / "languages/primes.js"
        rows = [row for row in self.lines(self.record("node", "--perf-prof", script)[0])
                if row["file"] == str(script)]
        self.assertIn("countPrimes", " ".join(row["name"] for row in rows))
        self.assertLessEqual({row["line"] for row in rows},
                             set(range(1, len(script.read_text().splitlines()) + 1)))


if __name__ == "__main__":
    main()
