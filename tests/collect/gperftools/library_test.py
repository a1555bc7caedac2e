"""libprofiler.so.0 under programs that were made for gperftools."""

import fcntl
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

from support import live
from support.live import weight


class Library(live.LiveTest):
    prefix = None

    def setUp(self):
        self.here = Path(tempfile.mkdtemp(dir=self.folder))
        self.here.chmod(0o777)
        self.profile = self.here / "cpu.prof"

    def client(self, *flags):
        libraries = self.program.parent / ("lib32" if "-m32" in flags else "")
        return self.compile("profiler/client.c", *flags, f"-L{libraries}", "-lprofiler",
                            f"-Wl,-rpath,{libraries},-z,now", name="client" + "".join(flags))

    def launch(self, *command, status=0, prefix=None, **variables):
        prefix = prefix or self.prefix
        options = {**self.options_for(as_user=True, env=variables), "cwd": self.here}
        done = subprocess.run([*([self.compile(prefix)] if prefix else []), *command],
                              capture_output=True, timeout=120, **options)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def play(self, scene, *flags, **how):
        return self.launch(self.client(*flags), scene, self.profile.name, **how)

    def assert_holds(self, path, **milliseconds):
        stacks = self.folded(path)
        for name in "outside", "first", "second":
            expected = milliseconds.get(name, 0)
            self.assertAlmostEqual(weight(stacks, name) / 1e3, expected, delta=0.4 * expected, msg=name)

    def test_the_functions(self):
        self.play("api")
        self.assert_holds(self.profile, first=200)
        self.assert_holds(f"{self.profile}.dwell", first=200)
        self.assert_holds(self.here / "again.prof", second=100)

    def test_wait_sees_no_child_and_no_descriptor_is_kept(self):
        self.play("unseen")

    def test_nor_where_orphans_come_back(self):
        self.play("adopter")
        self.assert_holds(self.profile, first=100)

    def test_a_forked_child_has_its_own_file(self):
        child = self.play("forks", CPUPROFILE="cpu.prof").stdout.split()[-1]
        self.assert_holds(self.profile, first=200)
        self.assertGreater(weight(self.folded(f"{self.profile}_{child}"), "main", "second"), 100e3)

    def test_exec_goes_on_in_the_same_file(self):
        self.play("execs", CPUPROFILE="cpu.prof")
        self.assert_holds(self.profile, outside=100, first=300, second=100)

    def test_a_filter_chooses_the_samples(self):
        self.play("filters")
        self.assert_holds(self.profile, first=300)
        self.assertEqual(weight(self.folded(self.profile), "[truncated]"), 0)


class WithoutPerf(Library):
    prefix = "workloads/no_perf.c"

    def test_google_pprof_reads_the_file(self):
        self.need("google-pprof")
        self.play("plain", CPUPROFILE="cpu.prof", CPUPROFILE_FREQUENCY="1000")
        theirs = self.launch("google-pprof", "--text", self.client(), self.profile).stdout
        ours = self.dwell("pprof", "--text", self.client(), self.profile).stdout
        for name in "first", "second", "main":
            row = rf"^ *(\d+) +(\S+) +\S+ +(\d+) +(\S+) {name}$"
            self.assertEqual(re.search(row, ours, re.M).groups(), re.search(row, theirs, re.M).groups())
        self.assertEqual(ours.splitlines()[0], theirs.splitlines()[0])

    def test_32_bits(self):
        if not (self.program.parent / "lib32").exists():
            self.skipTest("the compiler cannot build 32-bit programs")
        self.play("api", "-m32")
        self.assertEqual(self.profile.read_bytes()[:16].hex(), "00000000030000000000000010270000")
        self.assert_holds(self.profile, first=200)
        self.play("traces", "-m32")

    def test_preloading(self):
        self.launch(self.compile("workloads/lockstep.c"), "1000000", "100", CPUPROFILE="cpu.prof",
                    PMIX_RANK="3", LD_PRELOAD=str(self.program.parent / "libprofiler.so.0"))
        self.assertGreater(weight(self.folded(f"{self.profile}.rank-3.dwell"), "main", "bulk"), 0)

    def test_start_and_stop_from_handlers_on_a_tiny_stack(self):
        self.play("handlers")
        self.assert_holds(self.profile, first=200)

    def test_closed_descriptors_blocked_signals_and_another_folder(self):
        self.play("daemon")
        self.assert_holds(self.profile, second=200)

    def test_a_started_program_gets_its_pid_added(self):
        self.play("spawns", CPUPROFILE="cpu.prof")
        self.assert_holds(self.profile, outside=100)
        children = [self.folded(path) for path in self.here.glob("cpu.prof_*.dwell")]
        self.assertAlmostEqual(sum(weight(child, "first") for child in children), 300e3, delta=120e3)

    def test_a_killed_program_loses_nothing(self):
        self.play("killed", CPUPROFILE="cpu.prof", status=-signal.SIGKILL)
        with open(self.profile) as file:
            fcntl.flock(file, fcntl.LOCK_SH)
        self.assert_holds(self.profile, first=300)

    def test_wall_time(self):
        self.play("sleeps", CPUPROFILE="cpu.prof", CPUPROFILE_REALTIME="1")
        stacks = self.folded(self.profile)
        self.assertGreater(weight(stacks, "sleeps") - weight(stacks, "first"), 150e3)

    def test_a_signal_toggles(self):
        self.play("toggles", CPUPROFILE="cpu.prof", CPUPROFILESIGNAL=str(signal.SIGUSR2.value))
        self.assert_holds(f"{self.profile}.0", first=100)
        self.assert_holds(f"{self.profile}.1", second=100)

    def test_stack_traces(self):
        self.play("traces")

    def test_without_any_source_it_says_so_and_runs_on(self):
        done = self.play("traces", CPUPROFILE="cpu.prof", prefix="ptrace/no_sources.c")
        self.assertIn("no profile is taken", done.stderr)
        self.assertIn("seccomp", done.stderr)

    def test_a_file_that_cannot_be_written(self):
        done = self.play("traces", CPUPROFILE="/nonexistent/cpu.prof")
        self.assertIn("cannot be written: /nonexistent/cpu.prof", done.stderr)

    def test_pkg_config(self):
        self.need("pkg-config")
        flags = subprocess.run(["pkg-config", "--cflags", "--libs", "libprofiler"], text=True,
                               env={**os.environ, "PKG_CONFIG_PATH": str(live.BUILD / "pkgconfig")},
                               capture_output=True, check=True).stdout.split()
        program = self.compile("profiler/client.c", *flags, name="configured")
        loaded = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
        self.assertIn(f"libprofiler.so.0 => {live.BUILD}/", loaded)


if __name__ == "__main__":
    live.main()
