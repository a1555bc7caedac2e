"""Recording under gVisor, which has no perf events, no scheduler statistics and little of /proc."""

import json
import os
import shlex
import subprocess

from support.live import PROGRAMS, LiveTest, main, truths, weight

# Cases of tests/programs/harm/system_calls that fail or hang under gVisor even alone.
BROKEN = """handler_socket_with_timeout closed_tcp short_sendfile_to_pipe *vmsplice file_read_urandom
    file_pread* file_readv file_getrandom file_copy_range* ring_io_* *io_pgetevents ring_wait_for_second
    timeout_io_uring* send_splice receive_all_with_descriptor receive_all_peeking receive_low_water_mark
    receive_terminal_minimum timeout_futex_waitv timeout_mq_* timeout_connect_* timeout_terminal_read
    timeout_socket_@(splice|accept|write|sendmsg|sendfile|partial_write) wake_read_inotify
    wake_splice_from_pipe wake_accept wake_record_lock""".split()


def all_but(*patterns):
    return f"!({'|'.join(patterns)})"


class Gvisor(LiveTest):
    def setUp(self):
        self.need("runsc")
        if os.geteuid():
            self.skipTest("runsc needs root")

    def inside(self, script):
        """Runs a script that may use $dwell."""
        done = subprocess.run(["runsc", "--network=none", "--root", self.folder / "runsc", "do",
                               "sh", "-ec", f"dwell={self.program}; {script}"],
                              capture_output=True, timeout=170, **{**self.options_for(), "text": False})
        self.assertEqual(done.returncode, 0, (done.stdout + done.stderr).decode(errors="replace"))
        return done

    def recording_of(self, script):
        """The sandbox's files end with it, so the recording comes out through a pipe."""
        done = self.inside(f"{{ {script}; }} >&2; cat profile.dwell")
        path = self.fresh_path()
        path.write_bytes(done.stdout)
        return path, done.stderr.decode()

    def test_shares_are_true_and_stacks_are_whole(self):
        path, said = self.recording_of(f"$dwell record -- {self.compile('sandbox/turns.c')} 10 deep")
        truth, stacks, waits = truths(said), self.folded(path), self.folded(path, "--metric", "wait")
        self.assertEqual(truth["failures"], 0)
        self.assertIn("estimated from the samples", self.dwell("report", path).stdout)
        heavy, light = (weight(stacks, "_start", "main", name) for name in ("heavy", "light"))
        self.assertEqual(heavy + light, weight(stacks, "heavy") + weight(stacks, "light"))
        self.assert_share(heavy, heavy + light, truth["heavy"] / (truth["heavy"] + truth["light"]),
                          self.effective_samples(path))
        for name in "nap", "await_event":
            seen = weight(waits, "_start", "main", name) + weight(stacks, name)
            self.assertAlmostEqual(seen / truth[name], 1, delta=0.4, msg=name)
        rows = self.report(path, "--view", "waits", "--focus", "nap")["rows"]
        self.assertEqual({row["kind"] for row in rows} - {"runnable"}, {"sleep"})

    def test_a_wait_from_before_attaching_is_left_alone(self):
        path, _ = self.recording_of(f"sleep 99 & old=$!; {self.compile('sandbox/turns.c')} 999 & new=$!; "
                                    "$dwell record -p $$ --duration 1; kill $old $new")
        self.assertGreater(weight(self.folded(path), "_start", "main", "heavy"), 0)
        rows = self.report(path, "--view", "waits")["rows"]
        self.assertIn("call from before the recording", {row.get("object") for row in rows})

    def test_doctor(self):
        document = json.loads(self.inside("$dwell doctor --format json").stdout)
        rows = {row["name"]: row for row in document["rows"]}
        self.assertEqual(document["summary"]["source"], "ptrace")
        self.assertTrue(rows["memory"]["works"])
        for name in "perf", "kernel", "counters":
            self.assertEqual(rows[name]["obstacle"], "this kernel has no perf events")

    def test_the_agent_loads(self):
        said = self.inside("$dwell record --heap -- true").stderr
        self.assertNotIn(b"LD_PRELOAD", said)

    def test_stat_shows_no_zero_for_what_is_not_counted(self):
        done = self.inside("$dwell stat -- true 2>&1")
        self.assertRegex(done.stdout.decode(), "unavailable, because .*page-faults")

    def check_calls(self, *options):
        first, *rest = sorted((PROGRAMS / "harm/system_calls").glob("*.c"))
        program = self.compile(first, *rest, "-O1", name="system_calls")
        lines = self.inside(f"$dwell record -F 5000 -- {shlex.join([str(program), *options])}").stdout
        return lines.count(b": right\n")

    def test_system_calls_end_as_they_do_alone(self):
        # Its sendmmsg is a raw call: see "Where the kernel leaves no way" in docs/internals/stopping.md.
        self.assertGreater(self.check_calls("-t", "2", all_but(*BROKEN, "send_sendmmsg_stream")), 60)

    def test_sendmmsg_leaves_no_hole_in_a_stream(self):
        done = self.inside(f"$dwell record -- {self.compile('sandbox/batches.c')} 10 2>&1")
        self.assertEqual(truths(done.stdout.decode())["failures"], 0)

    def test_so_they_do_with_ignored_signals(self):
        cases = ("handler_[erp]* handler_sleep stopped_* timeout_epoll* timeout_s[ei]* wake_epoll* "
                 "send_write_pipe receive_all_unix")
        self.assertGreater(self.check_calls("-i", "-t", "2", *cases.split()), 12)


main()
