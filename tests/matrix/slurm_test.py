"""A real Slurm of one node, in a network namespace of its own, whose jobs an ordinary user submits."""

import ctypes
import os
import pty
import shlex
import signal
import socket
import subprocess
import time
import unittest
from pathlib import Path

from harm import orphanage
from support import live

CLONE_NEWUTS, CLONE_NEWNET = 0x04000000, 0x40000000


class Slurm(live.LiveTest):
    @classmethod
    def setUpClass(cls):
        if not all(Path("/usr/sbin", name).exists() for name in ("slurmctld", "slurmd", "munged")):
            raise unittest.SkipTest("Slurm is not installed")
        if ctypes.CDLL(None).unshare(CLONE_NEWUTS | CLONE_NEWNET):
            raise unittest.SkipTest("a Slurm of the test's own needs root, and namespaces")
        super().setUpClass()
        socket.sethostname("localhost")
        # Slurm resolves no name while 127.0.0.1 is the only address.
        subprocess.run("ip link set lo up && ip address add 127.0.0.2 dev lo", shell=True, check=True)
        orphanage.adopt_orphans()
        cls.addClassCleanup(orphanage.kill_all)
        cls.start_cluster(cls.folder / "cluster")
        cls.work = cls.compile("workloads/shares.c")

    @classmethod
    def start_cluster(cls, home):
        home.mkdir()
        (home / "key").touch(0o600)
        (home / "key").write_bytes(os.urandom(128))
        (home / "slurm.conf").write_text(f"""
            ClusterName=test
            SlurmctldHost=localhost
            SlurmUser=root
            AuthInfo=socket={home}/munge
            StateSaveLocation={home}/state
            SlurmdSpoolDir={home}/spool
            SlurmctldPidFile={home}/slurmctld.pid
            SlurmdPidFile={home}/slurmd.pid
            PlugStackConfig={home}/none
            MailProg=/bin/true
            ProctrackType=proctrack/linuxproc
            SlurmdParameters=config_overrides
            SchedulerParameters=batch_sched_delay=0
            NodeName=localhost CPUs=2
            PartitionName=all Nodes=localhost Default=YES""")
        # Told of version 2, slurmd would ask systemd for a scope. With these plugins it makes no cgroup.
        (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        for name in [name for name in os.environ if name.startswith(("SLURM", "SBATCH", "SRUN"))]:
            del os.environ[name]
        os.environ["SLURM_CONF"] = str(home / "slurm.conf")
        with open(home / "log", "w") as log:
            def start(name, *options):
                return subprocess.Popen([f"/usr/sbin/{name}", *options], stdout=log, stderr=log)

            cls.daemons = [start("munged", "-Ff", f"--socket={home}/munge", f"--key-file={home}/key",
                                 f"--pid-file={home}/munged.pid", f"--seed-file={home}/seed")]
            cls.until((home / "munge").exists)
            cls.daemons += [start("slurmctld", "-D"), start("slurmd", "-D")]
        cls.until(lambda: subprocess.run(["sinfo", "-ho", "%t"], capture_output=True).stdout == b"idle\n")

    @classmethod
    def until(cls, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, (cls.folder / "cluster" / "log").read_text()
            time.sleep(0.05)

    def setUp(self):
        self.path = self.fresh_path()

    def slurm(self, *command, status=0, input=""):
        done = subprocess.run([str(word) for word in command], capture_output=True, input=input, timeout=120,
                              **self.options_for(as_user=True))
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def recorded(self, *program, options=()):
        return self.command_for(["-o", self.path, *options, "--", *program])

    def submit(self, *lines):
        """Returns the job's id. Its script holds these commands."""
        self.output = self.fresh_path(".out")
        script = "".join(f"{shlex.join(line)}\n" for line in lines)
        return self.slurm("sbatch", "--parsable", "-n2", "-o", self.output,
                          input=f"#!/bin/sh\n{script}").stdout.strip()

    def await_jobs(self):
        self.until(lambda: not self.slurm("squeue", "-h").stdout)

    def files(self):
        return sorted(self.folder.glob(f"{self.path.stem}.*dwell"))

    def assert_whole(self, path):
        self.assertGreater(live.weight(self.folded(path), "main", "heavy"), 50_000)
        self.assertNotIn("cut short", " ".join(self.report(path)["warnings"]))

    def assert_alone(self, output):
        self.assertEqual(self.files(), [self.path])
        self.assertIn("Hottest functions", output)
        self.assert_whole(self.path)

    def assert_two_ranks(self):
        self.assertEqual(self.files(), [self.path.with_suffix(f".{rank}.dwell") for rank in (0, 1)])
        for path in self.files():
            self.assert_whole(path)
        rows = self.report(self.files()[0], "--view", "ranks", self.files()[1])["rows"]
        self.assertEqual([(row["rank"], row["host"]) for row in rows], [(0, "localhost"), (1, "localhost")])

    def test_a_batch_script_is_no_rank(self):
        self.submit(self.recorded(self.work, 300))
        self.await_jobs()
        self.assert_alone(self.output.read_text())

    def test_the_only_task_of_a_step_is_no_rank(self):
        self.submit(["srun", "-n1", "--mpi=pmi2", *self.recorded(self.work, 300)])
        self.await_jobs()
        self.assert_alone(self.output.read_text())

    def test_the_command_of_salloc_is_no_rank(self):
        self.assert_alone(self.slurm("salloc", "-n2", *self.recorded(self.work, 300)).stderr)

    def test_a_shell_is_no_rank_and_ctrl_c_ends_its_recording(self):
        screen, terminal = pty.openpty()
        shell = subprocess.Popen(["setsid", "-c", "srun", "-n2", "--pty", "bash", "--norc"], stdin=terminal,
                                 stdout=terminal, stderr=terminal,
                                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                                 **self.options_for(True, {"PS1": "ready> ", "TERM": "dumb"}))
        os.close(terminal)
        self.addCleanup(os.close, screen)

        def type_and_await(keys, answer):
            os.write(screen, keys.encode())
            shown = ""
            while answer not in shown:
                shown += os.read(screen, 4096).decode(errors="replace")
            return shown

        type_and_await("", "ready> ")
        type_and_await(shlex.join(self.recorded("sh", "-c", f"{self.work} 300; exec sleep 100")) + "\n", "truth light")
        self.assert_alone(type_and_await("\x03", "ready> "))
        os.write(screen, b"exit\n")
        self.assertEqual(shell.wait(), 130)

    def test_two_tasks_are_ranks_and_keep_their_status(self):
        for options in ["--source", "auto"], ["--source", "ptrace"]:
            self.path = self.fresh_path()
            done = self.slurm("srun", "-n2", *self.recorded("sh", "-c", f"{self.work} 300; exit 3", options=options),
                              status=3)
            self.assertEqual(done.stderr.count("each rank writes its own file"), 1, done.stderr)
            self.assertNotIn("Hottest functions", done.stderr)
            self.assert_two_ranks()

    def test_a_cancelled_job_leaves_whole_recordings(self):
        job = self.submit(["srun", *self.recorded("sh", "-c", f"{self.work} 300; exec sleep 100")])
        self.until(lambda: self.output.exists() and self.output.read_text().count("truth light") == 2)
        self.slurm("scancel", job)
        self.await_jobs()
        self.assert_two_ranks()


live.main()
