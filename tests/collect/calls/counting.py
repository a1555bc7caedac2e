"""What the tests of `dwell count` share."""

import collections

from support.live import LiveTest


class CountingTest(LiveTest):
    def count(self, *command, options=(), **how):
        """Returns the recording's path and the finished process."""
        path = self.fresh_path()
        return path, self.dwell("count", "-o", path, *options, "--", *command, **how)

    def calls(self, path):
        rows = self.report(path)["rows"]
        return {row["name"]: row["calls"] for row in rows if row["calls"] is not None}

    def pairs(self, path):
        """Maps "caller>callee" to its calls."""
        pairs = collections.Counter()
        for row in self.report(path, "--view", "graph", "--no-inline")["rows"]:
            for caller in row["callers"]:
                pairs[f"{caller['name']}>{row['name']}"] += caller["calls"] or 0
        return pairs

    def assert_holds(self, found, expected):
        self.assertEqual({name: found.get(name) for name in expected}, expected)
