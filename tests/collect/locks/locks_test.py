"""Contended locks: their names, waiters and holders, and that --locks changes nothing."""

import os
import shutil
import sqlite3
import subprocess

from support.live import LiveTest, main, truths

LOCKS = ["--locks"]


def first(functions):
    return functions[0]["name"]


class Locks(LiveTest):
    def locks_of(self, *command, options=LOCKS, **how):
        path, done = self.record(*command, options=options, **how)
        rows = self.report(path, "--view", "locks")["rows"]
        return {row["name"]: row for row in rows}, truths(done.stdout, required=False), path

    def test_futex_waits_name_the_lock_without_the_agent(self):
        for no_perf in (False, True):
            with self.subTest(no_perf=no_perf):
                locks, truth, _ = self.locks_of(self.compile("workloads/waits.c"), 20, options=(),
                                                as_user=True, no_perf=no_perf)
                lock = locks["table_lock"]
                self.assertEqual(first(lock["waiters"]), "want_table")
                self.assertIsNone(lock["holders"])
                self.assertIsNone(lock["waits"])
                # It gains the thread's other waits that were missed, which are half as long.
                self.assertLess(lock["wait_us"], 1.4 * truth["want_table"])
                self.assertGreater(lock["wait_us"], 0.4 * truth["want_table"])

    def test_the_holder_is_blamed(self):
        for no_perf in (False, True):
            with self.subTest(no_perf=no_perf):
                locks, truth, path = self.locks_of(self.compile("workloads/waits.c"), 10,
                                                   as_user=True, no_perf=no_perf)
                lock = locks["table_lock"]
                self.assertEqual(first(lock["waiters"]), "want_table")
                self.assertEqual([holder["name"] for holder in lock["holders"]], ["hold_table"])
                self.assertAlmostEqual(lock["wait_us"] / truth["want_table"], 1, delta=0.15)
                self.assertEqual(truth["interrupted"], 0)
                self.assertRegex(self.dwell("report", "--view", "summary", path).stdout,
                                 r"want_table waited .* for table_lock, held by hold_table")

    def test_each_kind_of_lock(self):
        locks, truth, _ = self.locks_of(self.compile("threads/lock_kinds.c"))
        heap = next(name for name in locks if name.startswith("mutex first used in make_heap_lock"))
        self.assertTrue(truth)
        for kind, waited in truth.items():
            with self.subTest(kind):
                lock = locks[heap if kind == "heap" else f"the_{kind}"]
                self.assertEqual(lock["kind"], "mutex" if kind == "heap" else kind)
                self.assertEqual(first(lock["waiters"]), f"want_{kind}")
                self.assertEqual(first(lock["holders"]), f"hold_{kind}")
                # A waiter that is kept from its core for 20 ms finds the lock free.
                self.assertIn(lock["waits"], (3, 4, 5))
                self.assertGreater(lock["wait_us"], 0.5 * waited)
                self.assertLess(lock["wait_us"], 1.5 * waited)
                self.assertLess(lock["longest_us"], lock["wait_us"])
                self.assertGreaterEqual(lock["longest_us"] + 1, lock["wait_us"] / lock["waits"])

    def test_holders_of_a_std_mutex_are_weighted_by_the_wait_that_they_caused(self):
        self.need("g++")
        for flags in ((), ("-O0", "-fsanitize=address")):
            with self.subTest(flags):
                program = self.compile("threads/std_mutex.cpp", *flags, compiler="g++")
                locks, truth, _ = self.locks_of(program, env={"ASAN_OPTIONS": "detect_leaks=0"})
                lock = locks["shop::ledger"]
                self.assertRegex(first(lock["waiters"]), r"^shop::sell")
                holders = {row["name"].split("(")[0]: row["wait_us"] for row in lock["holders"]}
                self.assertEqual(set(holders), {"shop::audit", "shop::restock"})
                self.assertLessEqual(holders["shop::audit"], truth["audit"])
                self.assertLessEqual(holders["shop::restock"], truth["restock"])
                self.assertGreater(holders["shop::audit"], 100_000)

    def test_a_window_holds_only_its_own_waits(self):
        locks, _, _ = self.locks_of(self.compile("workloads/waits.c"), 25,
                                    options=[*LOCKS, "--keep-last", 0.3])
        self.assertIsNone(locks["table_lock"]["waits"])
        self.assertEqual(first(locks["table_lock"]["holders"]), "hold_table")

    def test_a_static_lock_is_one_lock_in_repeated_runs(self):
        locks, _, _ = self.locks_of(self.compile("workloads/waits.c"), 2,
                                    options=[*LOCKS, "--repeat", 2])
        self.assertEqual((locks["table_taken"]["instances"], locks["table_taken"]["waits"]), (1, 4))

    def test_a_wait_that_never_ends_is_shown_with_its_holder(self):
        locks, _, path = self.locks_of(self.compile("threads/deadlock.c"))
        for name, waiter, holder in (("forgotten", "get_stuck", "get_stuck"),
                                     ("left", "right_first", "left_first"),
                                     ("right", "left_first", "right_first")):
            lock = locks[name]
            self.assertEqual((first(lock["waiters"]), first(lock["holders"]), lock["still_waiting"]),
                             (waiter, holder, 1))
            self.assertGreater(lock["wait_us"], 300_000)
        self.assertEqual(len({lock["still_held_by"] for lock in locks.values()}), 3)
        self.assertRegex(self.dwell("report", "--view", "locks", "--width", 200, path).stdout,
                         r"for thread \S+ \(\d+\), last seen in left_first")

    def test_a_holder_that_unlocks_by_a_tail_call_is_named(self):
        locks, _, _ = self.locks_of(self.compile("threads/tail_unlock.c"))
        self.assertEqual([row["frames"][-2:] for row in locks["shelf"]["holder_stacks"]],
                         [["main", "restock"]])

    def test_who_woke_whom(self):
        path, _ = self.record(self.compile("threads/tail_unlock.c"), options=LOCKS)
        database = self.fresh_path(".sqlite")
        self.dwell("export", "--format", "sqlite", "-o", database, path)
        wakeups = sqlite3.connect(database).execute(
            "select a.tid = p.pid, b.tid = p.pid, time_ns - b.start_ns >= 3e8 "
            "from wakeups, threads a, threads b, processes p "
            "where a.id = waker and b.id = woken and p.id = a.process").fetchall()
        self.assertEqual(wakeups, [(True, False, True)])

    def test_a_crowd_at_one_lock_loses_no_stacks(self):
        locks, truth, path = self.locks_of(self.compile("threads/crowd.c"))
        self.assertNotIn("holders were lost", " ".join(self.report(path)["warnings"]))
        self.assertEqual(locks["start"]["waits"], truth["threads"] - 1)
        lock = locks["turn"]
        self.assertEqual([(row["name"],
                           round(row["wait_us"] / lock["wait_us"], 3)) for row in lock["waiters"]],
                         [("take_turns", 1)])
        self.assertEqual(first(lock["holders"]), "take_turns")
        self.assertAlmostEqual(lock["holders"][0]["wait_us"] / lock["wait_us"], 1, delta=0.5)
        self.assertLess(path.stat().st_size, 2_000_000)

    def test_locks_behave_as_without_the_agent(self):
        program = self.compile("threads/lock_manners.c")
        alone = subprocess.run([program], capture_output=True, text=True)
        _, done = self.record(program, options=LOCKS, status=alone.returncode)
        self.assertEqual(done.stdout, alone.stdout)

    def test_the_users_own_preload_and_sanitizer_options_stay(self):
        _, done = self.record("sh", "-c", "echo $LD_PRELOAD $ASAN_OPTIONS", options=LOCKS, env={
            "LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "color=never"})
        self.assertRegex(done.stdout, r"^libm.so.6:\S+ color=never$")

    def test_dwell_in_a_folder_whose_name_has_a_space(self):
        self.program = shutil.copytree(self.program.parent, self.folder / "my tools") / "dwell"
        locks, _, _ = self.locks_of(self.compile("workloads/waits.c"), 3)
        self.assertEqual(first(locks["table_lock"]["holders"]), "hold_table")

    def test_a_static_program_keeps_its_waiters_and_gets_a_warning(self):
        path, _ = self.record(self.compile("workloads/waits.c", "-static"), 5, options=LOCKS)
        report = self.report(path, "--view", "locks")
        self.assertIn("table_lock", [row["name"] for row in report["rows"]])
        self.assertIn("The agent was not loaded", " ".join(report["warnings"]))

    def test_a_running_process_is_refused(self):
        done = self.dwell("record", "--locks", "-p", os.getpid(), "--duration", 0.1, status=125)
        self.assertIn("--locks needs a program to start", done.stderr)


main()
