"""A child's end is no news to the threads of a parent that ignores SIGCHLD."""

from support import live


class Children(live.LiveTest):
    def test_stops_beside_perf_wake_no_other_thread(self):
        self.need_perf_events()
        _, done = self.record(self.compile("harm/parent.c"), as_user=True,
                              options=["--source", "perf", "-F", 5000])
        self.assertEqual(done.stdout, "0\n")


live.main()
