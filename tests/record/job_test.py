"""To the shell, dwell stands in for the program, and nothing that happens to it holds the program."""

import fcntl
import os
import select
import shutil
import signal
import time
from pathlib import Path

from support.server import ServerTest, recorder_of
from support.live import main

WAYS = (["record"], ["record", "--source", "ptrace"], ["count"], ["stat"])


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def is_alive(pid):
    try:
        return state_of(pid) != "Z"
    except OSError:
        return False


class Job(ServerTest):
    def start_job(self, way, **options):
        job = self.start(self.command_for([*way, "--", self.compile("recording/signalled.c")]),
                         process_group=0, **options)
        job.program = int(job.stdout.readline())
        return job

    def order(self, job, line):
        print(line, file=job.stdin, flush=True)

    def assert_answers(self, job):
        self.order(job, "")
        self.assertEqual(job.stdout.readline(), "done\n")

    def assert_waits_for(self, job, what, expected):
        change = os.waitid(os.P_PID, job.pid, what | os.WEXITED)
        self.assertEqual(change.si_status, expected)

    def test_a_signal_arrives_once_whether_sent_to_dwell_or_to_its_group(self):
        for way in WAYS:
            job = self.start_job(way)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM, signal.SIGRTMIN):
                # dwell takes the lower number first, so a repeat would come before the fence.
                fence = signal.SIGRTMIN if number != signal.SIGRTMIN else signal.SIGWINCH
                for send in (os.killpg, os.kill):
                    for sender, sent in ((send, number), (os.kill, fence)):
                        sender(job.pid, sent)
                        self.assertEqual(int(job.stdout.readline()), sent, way)
            self.assertEqual((job.communicate()[0], job.returncode), ("", 0), way)

    def test_a_program_that_left_the_group_gets_its_signals(self):
        job = self.start(self.command_for(["record", "--", "setsid", self.compile("recording/signalled.c")]),
                         process_group=0)
        job.stdout.readline()
        os.killpg(job.pid, signal.SIGTERM)
        self.assertEqual(int(job.stdout.readline()), signal.SIGTERM)
        self.end(job, 0)

    def test_dwell_dies_as_the_program_did_but_dumps_no_core(self):
        for way in (*WAYS, ["record", "--repeat", 2], []):
            for script, expected in (("kill -QUIT $$", (os.CLD_KILLED, signal.SIGQUIT)),
                                     ("exit 131", (os.CLD_EXITED, 131))):
                job = self.start(["prlimit", "--core=unlimited:", "env", "--default-signal", *self.command_for(
                    [*way, "--", "sh", "-c", f"ulimit -c 0; {script}"])])
                end = os.waitid(os.P_PID, job.pid, os.WEXITED)
                self.assertEqual((end.si_code, end.si_status), expected, way)

    def test_an_interrupted_comparison_dies_of_the_signal(self):
        for way in (["compare", "sh -c 'kill -TERM 0'", "true"],
                    ["sweep", "--threads", "1,2", "--", "sh", "-c", "kill -TERM 0"]):
            self.end(self.start(self.command_for(way), process_group=0), -signal.SIGTERM)

    def test_a_signal_that_the_program_handles_leaves_its_status(self):
        for way in WAYS:
            self.end(self.start(self.command_for([*way, "--", "sh", "-c", "trap 'exit 3' TERM; kill 0"]),
                                process_group=0), 3)

    def test_a_signal_that_comes_after_the_program_ends_dwell(self):
        # The recorder cannot finish while its report waits for room in the pipe.
        reader, writer = os.pipe()
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
        job = self.start_job(["stat", "--report", f"/dev/fd/{writer}"], pass_fds=[writer])
        os.close(writer)
        job.stdin.close()
        while Path(f"/proc/{job.program}").exists() or state_of(recorder_of(job)) != "S":
            time.sleep(0.01)
        job.terminate()
        with open(reader, "rb") as report:
            self.assertIn(b"signalled", report.read())
        self.assertEqual(job.wait(60), -signal.SIGTERM)

    def test_dwell_stops_and_goes_on_with_the_program(self):
        for way in WAYS:
            job = self.start_job(way)
            for number, resume, whom in ((signal.SIGTSTP, os.killpg, job.pid),
                                         (signal.SIGSTOP, os.kill, job.pid),
                                         (signal.SIGSTOP, os.kill, job.program)):
                self.order(job, f"stop {number:d}")
                self.assert_waits_for(job, os.WSTOPPED, number)
                resume(whom, signal.SIGCONT)
                self.assert_waits_for(job, os.WCONTINUED, signal.SIGCONT)
                self.assertEqual(job.stdout.readline(), "done\n", way)
            self.end(job, 0)

    def test_a_job_that_stops_again_at_once_is_seen_to(self):
        for way in WAYS:
            job = self.start(self.command_for([*way, "--", "sh", "-c", "kill -TSTP 0; " * 4]),
                             process_group=0)
            for _ in range(4):
                self.assert_waits_for(job, os.WSTOPPED, signal.SIGTSTP)
                os.killpg(job.pid, signal.SIGCONT)
            self.end(job, 0)

    def test_a_stopped_dwell_holds_nothing(self):
        for way in WAYS:
            job = self.start_job(way)
            job.send_signal(signal.SIGSTOP)
            self.assert_waits_for(job, os.WSTOPPED, signal.SIGSTOP)
            os.kill(job.program, signal.SIGALRM)
            self.assertEqual(int(job.stdout.readline()), signal.SIGALRM)
            job.send_signal(signal.SIGCONT)
            self.end(job, 0)

    def test_recording_goes_on_while_an_attached_dwell_is_stopped(self):
        server = self.start_server()
        for source, stop in (("ptrace", signal.SIGSTOP), ("auto", signal.SIGTSTP)):
            path, job = self.attach("-p", server.pid, "--source", source, process_group=0)
            os.killpg(job.pid, stop)
            self.assert_waits_for(job, os.WSTOPPED, stop)
            self.work(server, 1, 150)
            os.killpg(job.pid, signal.SIGCONT)
            job.terminate()
            self.end(job, 0)
            self.assert_milliseconds(path, first=150)

    def test_a_killed_dwell_leaves_a_whole_recording_and_only_the_program(self):
        for source in ("auto", "ptrace"):
            path, job = self.start_recorded("--source", source, "--repeat", 2)
            self.work(job, 1, 150)
            helpers = {pid for parent in (job.pid, recorder_of(job)) for pid in
                       Path(f"/proc/{parent}/task/{parent}/children").read_text().split()}
            job.kill()
            while any(map(is_alive, helpers - {str(job.server_pid)})):
                time.sleep(0.01)
            self.work(job, 3, 1)
            self.assert_milliseconds(path, first=150)
            self.assert_cut_short(path, False)

    def test_a_killed_job_leaves_a_whole_recording(self):
        path = self.fresh_path()
        job = self.start_server(*self.command_for(["record", "-o", path, "--"]), process_group=0)
        self.work(job, 1, 150)
        os.killpg(job.pid, signal.SIGKILL)
        self.end(job, -signal.SIGKILL)
        self.assert_milliseconds(path, first=150)
        self.assert_cut_short(path, False)

    def test_a_lost_exit_status_is_not_made_up(self):
        for way in WAYS:
            done = self.dwell(*way, "--", "sh", "-c", "kill -KILL $PPID; sleep 0.1", status=125)
            self.assertIn("exit status is not known", done.stderr)

    def test_a_descriptor_ends_when_the_program_closes_it(self):
        simulated = [["count", "--select", "loops"]] if shutil.which("valgrind") else []
        for way in (*WAYS, *simulated):
            reader, writer = os.pipe()
            job = self.start_job(way, pass_fds=[writer])
            os.close(writer)
            for number, other_end in ((writer, reader), (1, job.stdout.fileno())):
                self.order(job, f"close {number}")
                while select.select([other_end], [], [], 30)[0] and os.read(other_end, 100):
                    continue
                self.assertTrue(select.select([other_end], [], [], 0)[0], way)
            os.close(reader)
            self.end(job, 0)

    def test_every_repeat_has_the_group_and_the_descriptors(self):
        done = self.dwell("record", "--repeat", 3, "--", "sh", "-c",
                          "read word; echo $word $(cut -d' ' -f5,6 /proc/$$/stat)", input="a\nb\nc\n")
        self.assertEqual(done.stdout.splitlines(),
                         [f"{word} {os.getpgrp()} {os.getsid(0)}" for word in "abc"])

    def test_a_report_still_reaches_an_inherited_descriptor(self):
        for way in (["record"], ["count"], ["stat"]):
            for path in ("-", "/dev/stdout"):
                done = self.dwell(*way, "--format", "json", "--report", path, "--", "sh", "-c", ":")
                self.assertIn('"summary"', done.stdout, way)

    def test_a_lock_that_came_through_exec_is_held_for_the_program(self):
        with open(self.fresh_path(".lock"), "w") as file:
            job = self.start_job(["record"], pass_fds=[file.fileno()],
                                 preexec_fn=lambda: fcntl.lockf(file, fcntl.LOCK_EX))
            self.assert_answers(job)
            self.assertRaises(OSError, fcntl.lockf, file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.end(job, 0)


main()
