"""dwell is killed or stopped at random moments: the program runs on unharmed, and nothing leaks.

DWELL_MOMENTS sets the number of moments in each mode, and DWELL_SEED picks others."""

import collections
import os
import random
import select
import shutil
import signal
import subprocess
import tempfile
import time

from harm import orphanage
from support import live

MOMENTS = int(os.environ.get("DWELL_MOMENTS", 10))
SEED = os.environ.get("DWELL_SEED", "1")
PATIENCE = 60 if live.EMULATED else 30  # seconds
RUNNING_SPAN = 0.04  # several rounds of the program

BLOWS = "SIGKILL", "SIGKILL to all its processes", "SIGSTOP", "SIGTSTP", "Ctrl-Z"
# Weights for the phase of dwell in which the blow falls.
PHASES = {"starting": 2, "recording": 5, "ending": 1}

FAST = ["-F", 5000]
PERF = ["record", "--source", "perf", *FAST]
PTRACE = ["record", "--source", "ptrace", *FAST]


class Harm(Exception):
    pass


class Run:
    """The program under dwell, with a folder for the recording and for temporary files."""

    def __init__(self, test, way, arguments, attached):
        self.test, self.attached, self.printed = test, attached, b""
        self.folder = test.fresh_path("")
        self.folder.mkdir()
        self.folder.chmod(0o777)
        self.recording = self.folder / "profile.dwell"
        self.memory_before = orphanage.shared_memory(test.uid)
        self.processes, self.victims = [], []
        self.errors = tempfile.TemporaryFile()
        program_input, self.input = os.pipe()
        self.output, program_output = os.pipe()
        pipes = {"stdin": program_input, "stdout": program_output}
        if attached:
            self.program = self.start([test.family, *arguments], **pipes)
            self.await_word(b"ready")
            self.dwell = self.start([test.program, *way, "-p", self.program])
        else:
            self.program = self.dwell = self.start(
                [test.program, *way, "--", test.family, *arguments], **pipes)
        os.close(program_input)
        os.close(program_output)

    def start(self, command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL):
        places = dict.fromkeys(["TMPDIR", "XDG_RUNTIME_DIR", "HOME"], str(self.folder))
        self.processes.append(subprocess.Popen(
            map(str, command), stdin=stdin, stdout=stdout, stderr=self.errors,
            cwd=self.folder, env={**os.environ, **places}, process_group=0, **self.test.identity))
        return self.processes[-1].pid

    def read(self):
        """False at the end of the program's output."""
        if not select.select([self.output], [], [], PATIENCE)[0]:
            raise Harm(f"held: {orphanage.describe()}")
        piece = os.read(self.output, 4096)
        self.printed += piece
        return bool(piece)

    def await_word(self, word):
        while word not in self.printed.split():
            if not self.read():
                raise Harm(f"ended early, after {self.printed}")

    def await_recording(self):
        self.await_word(b"ready")
        deadline = time.monotonic() + PATIENCE
        while self.attached and not self.recording.exists():
            if time.monotonic() > deadline:
                raise Harm(f"dwell did not attach: {os.pread(self.errors.fileno(), 500, 0)}")
            time.sleep(0.001)

    def end_recording(self):
        if self.attached:
            os.kill(self.dwell, signal.SIGINT)
        else:
            self.close_input()

    def close_input(self):
        if self.input:
            os.close(self.input)
        self.input = None

    def strike(self, blow):
        if blow == "Ctrl-Z":
            os.killpg(self.dwell, signal.SIGTSTP)
        elif blow == "SIGKILL to all its processes":
            self.victims = orphanage.running(self.test.program)
            orphanage.send(reversed(self.victims), signal.SIGKILL)
        else:
            os.kill(self.dwell, signal.Signals[blow])

    def check_progress(self):
        if self.input:
            os.write(self.input, b"?")
        self.await_word(b"alive" if self.input else b"right")

    def check_end(self, killed, may_never_start):
        self.close_input()
        while self.read():
            pass
        words = [word for word in self.printed.split() if word != b"alive"]
        # A tracer that dies between stopping a thread and mending its call cannot prevent this.
        if self.victims and b"cut" in words:
            words.remove(b"cut")
            self.test.calls_cut += 1
        # The process that is to become the program is one of dwell's until its exec.
        never_started = may_never_start and (not words or words[0].decode() in map(str, self.victims))
        if words[1:] != [b"ready", b"right"] and not never_started:
            raise Harm(f"printed {self.printed}")
        # A process that takes SIGTSTP and then stops itself misses a SIGCONT that falls between.
        statuses = orphanage.reap_all(
            PATIENCE, lambda: orphanage.send(orphanage.running(self.test.program), signal.SIGCONT))
        if statuses is None:
            raise Harm(f"left running: {orphanage.describe()}")
        if statuses[self.program] and (self.attached or not killed):
            raise Harm(f"wait status {statuses[self.program]}")
        self.check_leaks()

    def check_leaks(self):
        leaked = {path.name for path in self.folder.iterdir() if path != self.recording}
        # Another test's memory goes away again.
        for _ in range(50):
            memory = orphanage.shared_memory(self.test.uid) - self.memory_before
            if not memory:
                break
            time.sleep(0.02)
        if leaked | memory:
            raise Harm(f"leaked {sorted(leaked | memory)}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        orphanage.kill_all()
        for process in self.processes:
            process.poll()
        self.close_input()
        os.close(self.output)
        self.errors.close()
        shutil.rmtree(self.folder)


class Killed(live.LiveTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        orphanage.adopt_orphans()
        cls.family = cls.compile("harm/family.c")
        cls.uid, cls.identity = os.geteuid(), {}
        if cls.uid == 0 and not live.EMULATED:
            # An ordinary user who owns nothing else, so that each leak is known to be from here.
            cls.uid = 40000 + os.getpid() % 20000
            cls.identity = {"user": cls.uid, "group": cls.uid, "extra_groups": []}

    def measure_phases(self, *mode):
        """How long each phase takes when nothing happens to dwell."""
        with Run(self, *mode) as run:
            start = time.monotonic()
            run.await_recording()
            starting = time.monotonic() - start
            time.sleep(RUNNING_SPAN)
            start = time.monotonic()
            run.end_recording()
            os.waitid(os.P_PID, run.dwell, os.WEXITED | os.WNOWAIT)
            ending = time.monotonic() - start
            run.check_end(killed=False, may_never_start=False)
        return {"starting": starting, "recording": RUNNING_SPAN, "ending": ending}

    def strike_once(self, mode, blow, phase, delay):
        with Run(self, *mode) as run:
            if phase != "starting":
                run.await_recording()
            if phase == "ending":
                run.end_recording()
            time.sleep(delay)
            run.strike(blow)
            killed = blow.startswith("SIGKILL")
            # The program may not have begun, and Ctrl-Z rightly stops it until it blocks that.
            early = phase == "starting" and not run.attached
            if not early or (blow in ("SIGSTOP", "SIGTSTP") and orphanage.running(self.family)):
                run.check_progress()
            if not killed:
                os.killpg(run.dwell, signal.SIGCONT)
            run.check_end(killed, may_never_start=killed and early)

    def check(self, way, *arguments, attached=False):
        mode = way, arguments, attached
        spans, chance = self.measure_phases(*mode), random.Random(SEED + self.id())
        harms, self.calls_cut = collections.Counter(), 0
        for moment in range(MOMENTS):
            blow = BLOWS[moment % len(BLOWS)]
            phase, = chance.choices(list(PHASES), PHASES.values())
            try:
                self.strike_once(mode, blow, phase, chance.random() * spans[phase])
            except Harm as harm:
                harms[f"{blow} while {phase}: {harm}"] += 1
        print(f"{MOMENTS} moments, {self.calls_cut} cut a call", end=" ", flush=True)
        if harms:
            self.fail("\n".join([f"{harms.total()} of {MOMENTS} runs were harmed",
                                 *(f"{count} x {harm}" for harm, count in harms.most_common())]))

    def test_a_sigcont_soon_after_sigtstp_is_not_lost(self):
        with Run(self, PTRACE, (), attached=False) as run:
            run.await_recording()
            run.strike("SIGTSTP")
            time.sleep(0.003)
            os.kill(run.dwell, signal.SIGCONT)
            run.close_input()
            self.assertEqual(run.processes[0].wait(PATIENCE), 0)

    def test_perf(self):
        self.need_perf_events()
        self.check(PERF)

    def test_perf_attached(self):
        self.need_perf_events()
        self.check(PERF, attached=True)

    def test_deep_stacks(self):
        self.need_perf_events()
        self.check(PERF, "deep")

    def test_deep_stacks_attached(self):
        self.need_perf_events()
        self.check(PERF, "deep", attached=True)

    def test_ptrace(self):
        self.check(PTRACE)

    def test_ptrace_attached(self):
        self.check(PTRACE, attached=True)

    def test_locks(self):
        self.check(["record", "--locks", *FAST])

    def test_heap(self):
        self.check(["record", "--heap", *FAST])

    def test_count(self):
        if os.uname().machine != "x86_64":
            self.skipTest("functions are patched only on x86-64")
        self.check(["count", *FAST])


live.main()
