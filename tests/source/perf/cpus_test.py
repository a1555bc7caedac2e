"""Which CPUs the perf source covers, what it does on many, and when it cannot keep up."""

import contextlib
import os
import re

from support.live import LiveTest, main, truths, weight

COUNT_EVENTS = """
    recorder=$(cut -d ' ' -f 4 /proc/$PPID/stat)
    ls -l /proc/$recorder/fd | grep -c perf_event
"""


@contextlib.contextmanager
def bound_to(*cpus):
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cpus)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


class Cpus(LiveTest):
    def setUp(self):
        self.need_perf_events()
        if not {0, 1} <= os.sched_getaffinity(0):
            self.skipTest("CPUs 0 and 1 may not both be used")

    def preloading(self, source, **variables):
        library = self.compile(f"recording/{source}", "-shared", "-fPIC")
        return {"LD_PRELOAD": str(library), **{name: str(value) for name, value in variables.items()}}

    def warnings(self, path):
        return " ".join(self.report(path).get("warnings", []))

    def count_events(self, **how):
        return int(self.record("sh", "-c", COUNT_EVENTS, options=["--no-counters"], **how)[1].stdout)

    def test_events_are_opened_only_where_the_program_may_run(self):
        with bound_to(0, 1):
            on_two = self.count_events()
        with bound_to(1):
            self.assertEqual(2 * self.count_events(), on_two)

    def test_a_program_that_moves_is_followed_and_nothing_counts_twice(self):
        program = self.compile("recording/widener.c")
        with bound_to(0):
            path, done = self.record(program, 1, 200, as_user=True)
        gap_ms = float(re.search(r"more CPUs. Up to (\d+) ms", self.warnings(path))[1])
        stacks, each = self.folded(path), truths(done.stdout)["each"]
        for function in ("at_home", "moved", "in_child", "in_thread"):
            self.assertGreater(weight(stacks, function), 0.8 * each - 1000 * gap_ms, function)
            self.assertLess(weight(stacks, function), 1.2 * each, function)
        self.assertAlmostEqual(sum(stacks.values()) / (4 * each), 1, delta=0.06)

    def test_a_program_that_was_executed_unseen_has_its_names(self):
        program = self.compile("workloads/shares.c", name="shares")
        with bound_to(0):
            path, _ = self.record("taskset", "-c", 1, program, 300, as_user=True)
        self.assertGreater(weight(self.folded(path), "main", "heavy"), 0)
        process, = self.report(path, "--view", "processes")["rows"]
        self.assertEqual((process["name"], process["command"]), ("shares", f"{program} 300"))

    def test_a_process_that_ends_unseen_is_told_of(self):
        with bound_to(0):
            path, _ = self.record("taskset", "-c", 1, "true", as_user=True)
        self.assertIn("more CPUs", self.warnings(path))

    def test_a_program_that_stays_gets_no_warning(self):
        program = self.compile("recording/crowd.c")
        with bound_to(1):
            path, _ = self.record("sh", "-c", f"{program} 10 50 100; /bin/true", as_user=True)
        self.assertNotIn("CPUs", self.warnings(path))

    def test_many_cpus_have_a_ring_and_two_clocks_each(self):
        self.assertEqual(self.count_events(env=self.preloading("many_cpus.c", MANY_CPUS=16)), 3 * 16)

    def test_one_event_for_samples_and_switches_gives_the_same_answers(self):
        env = self.preloading("many_cpus.c", MANY_CPUS=16)
        path, done = self.record("sh", "-c", f"sleep 0.2; {self.compile('workloads/shares.c')} 300",
                                 as_user=True, env=env)
        stacks, truth = self.folded(path), truths(done.stdout)
        self.assertAlmostEqual(weight(stacks, "main") / sum(truth.values()), 1, delta=0.15)
        self.assert_share(weight(stacks, "main", "heavy"), weight(stacks, "main"), 0.6, 300)
        self.assertGreater(weight(self.folded(path, "--metric", "wait"), "clock_nanosleep"), 150_000)

    def test_the_burst_clock_is_given_up_only_where_it_costs_more_than_it_finds(self):
        env = self.preloading("many_cpus.c", MANY_CPUS=64)
        path, _ = self.record(self.compile("recording/spawner.c"), 1000, as_user=True, env=env)
        self.assertIn("cost more time than it found", self.warnings(path))
        path, _ = self.record(self.compile("recording/crowd.c"), 1, 400, 1000, as_user=True, env=env)
        self.assertNotIn("cost more time than it found", self.warnings(path))

    def test_a_recorder_that_is_held_up_lowers_the_rate_and_loses_no_time(self):
        over = self.fresh_path(".over")
        # The list of arguments lies above the stack, so each sample copies all that it may.
        script = f"{self.compile('workloads/shares.c')} 1000 {'0 ' * 8000}; : >{over}"
        path, done = self.record("sh", "-c", script, options=["-F", 2000],
                                 env=self.preloading("slow_disk.c", SLOW_DISK_UNTIL=over))
        stacks, truth = self.folded(path), truths(done.stdout)
        self.assertIn("lowered the rate", self.warnings(path))
        summary = self.report(path)["summary"]
        self.assertLess(summary["samples"], 1200)
        lost_us = 500 * summary["lost_samples"]  # by the kernel, on a crowded machine
        self.assertAlmostEqual(weight(stacks, "main"), sum(truth.values()), delta=120_000 + lost_us)
        self.assert_share(weight(stacks, "main", "heavy"), weight(stacks, "main"), 0.6,
                          self.effective_samples(path))


main()
