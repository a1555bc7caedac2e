"""A child's end is no news to the threads of a parent that ignores SIGCHLD."""

from support import live


class Children(live.LiveTest):
    def check(self, source):
        _, done = self.record(self.compile("harm/parent.c"), as_user=True,
                              options=["--source", source, "-F", 5000])
        self.assertEqual(done.stdout, "0\n")

    def test_perf(self):
        self.need_perf_events()
        self.check("perf")

    def test_ptrace(self):
        self.check("ptrace")


live.main()
