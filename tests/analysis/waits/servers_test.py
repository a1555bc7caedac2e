"""Verdicts on real servers, beside each server's own statistics."""

import json
import time

from support.live import LiveTest, main
from support.services import POSTGRES, Nginx, Postgres, Redis


class Servers(LiveTest):
    def attach(self, server, meanwhile, source="auto"):
        path = self.fresh_path()
        return path, server.record(self.program, path, source, meanwhile)

    def explain(self, path):
        return json.loads(self.dwell("explain", "--format", "json", path).stdout)

    def verdict(self, path):
        return self.report(path, "--view", "summary")["summary"]["verdict"]

    def assert_idle(self, server):
        path, _ = self.attach(server, lambda: time.sleep(1.5))
        rows = self.explain(path)["rows"]
        self.assertEqual([(row["cause"], row["advice"]) for row in rows], [("idle", None)])
        self.assertIn("It is idle", self.verdict(path))

    def assert_stalls(self, path, names, microseconds):
        rows = [row for row in self.report(path, "--view", "stalls")["rows"]
                if names & {row["name"], *(part["name"] for part in row["parts"])}]
        self.assertAlmostEqual(sum(row["duration_us"] for row in rows) / sum(microseconds), 1,
                               delta=0.4, msg=rows)
        self.assertIn("stalled", self.verdict(path))

    def test_postgresql_is_idle_and_then_waits_for_row_locks(self):
        self.need(str(POSTGRES / "pgbench"))
        with Postgres(self.folder) as server:
            self.assert_idle(server)
            server.fill()
            path, events = self.attach(server, lambda: server.wait_events(2))
        self.assertEqual(max(events, key=events.get), "Lock")
        waits = {row["name"]: row for row in reversed(
            self.report(path, "--view", "waits", "--sort", "wait")["rows"]) if row["kind"] != "runnable"}
        self.assertEqual([(waits[name]["idle"], waits[name]["lock"])
                          for name in ("LockAcquireExtended", "secure_read", "CheckpointerMain")],
                         [(False, True), (True, False), (True, False)])
        first = self.explain(path)["rows"][0]
        self.assertEqual((first["name"], first["cause"]), ("LockAcquireExtended", "locks"))
        self.assertRegex(self.verdict(path), "^LockAcquireExtended.*waits for a lock")

    def test_redis_is_idle_and_then_stalls_in_keys(self):
        self.need("redis-server", "redis-benchmark")
        with Redis(self.folder) as server:
            self.assert_idle(server)
            server.ask("debug", "populate", 500000)
            server.load(10**9)
            for source in ("auto", "ptrace"):
                server.ask("slowlog", "reset")
                path, _ = self.attach(server, lambda: server.scan_keys(3), source)
                self.assert_stalls(path, {"keysCommand"}, server.keys_microseconds())

    def test_nginx_stalls_while_it_compresses(self):
        self.need("nginx")
        with Nginx(self.folder) as server:
            path, _ = self.attach(server, lambda: server.fetch(3))
            self.assert_stalls(path, {"deflate"}, server.large_microseconds())
        self.assertNotRegex(self.verdict(path), r"^\S+\+0x")


main()
