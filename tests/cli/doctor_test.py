"""dwell doctor names the obstacle that is really there."""

import json
import subprocess

from support import live


class Doctor(live.LiveTest):
    def rows(self, *prefix):
        done = subprocess.run([*prefix, self.program, "doctor", "--format", "json"], check=True,
                              capture_output=True, **self.options_for(as_user=True))
        document = json.loads(done.stdout)
        return document["summary"]["source"], {row["name"]: row for row in document["rows"]}

    def test_a_filter_is_blamed_and_not_the_sysctl(self):
        source, rows = self.rows(self.compile("workloads/no_perf.c"))
        self.assertEqual(source, "ptrace")
        self.assertFalse(rows["perf"]["works"])
        self.assertIn("seccomp", rows["perf"]["obstacle"])
        self.assertRegex(rows["perf"]["remedy"], "--cap-add (PERFMON|SYS_ADMIN)")

    def test_no_source_at_all(self):
        source, rows = self.rows(self.compile("ptrace/no_sources.c"))
        self.assertIsNone(source)
        self.assertIn("seccomp filter refuses ptrace", rows["ptrace"]["obstacle"])
        self.assertIn("seccomp filter refuses ptrace", rows["attach"]["obstacle"])

    def test_few_descriptors(self):
        _, rows = self.rows("prlimit", "--nofile=40:40")
        self.assertIn("40 open descriptors", rows["descriptors"]["obstacle"])

    def test_another_tracer(self):
        self.need("strace")
        _, rows = self.rows("strace", "-f", "-o", "/dev/null")
        self.assertIn("traces it already", rows["ptrace"]["obstacle"])

    def test_text_gives_the_remedy(self):
        text = " ".join(self.dwell("doctor", as_user=True, no_perf=True).stdout.split())
        self.assertIn("will sample by ptrace", text)
        self.assertIn("Because a seccomp filter refuses perf_event_open. Start the container", text)


if __name__ == "__main__":
    live.main()
