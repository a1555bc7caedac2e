"""Stacks and names of each kind of build, and of each language."""

import os
import platform
import subprocess

from support.live import PROGRAMS, LiveTest, main, weight

MARKS = {"[truncated]", "[inferred]"}


def without_marks(stacks):
    return {stack: amount for stack, amount in stacks.items() if not MARKS & set(stack)}


class Builds(LiveTest):
    def check(self, source, *flags):
        program = self.compile("unwind/situations.c", *flags)
        path, _ = self.record(program, options=["--source", source])
        cpu, waits = self.folded(path), self.folded(path, "--metric", "wait")
        for caller in "on_same_stack", "on_other_stack":
            self.assertGreater(weight(without_marks(cpu), "main", caller, "interrupted", "handler"), 0)
        for stack in without_marks(cpu):
            if "handler" in stack:
                self.assertEqual(stack[stack.index("main") + 2], "interrupted", stack)
        # Perf events time a sleep exactly. A tracer that is late moves its ends.
        least = 180_000 if source == "perf" else 100_000
        self.assertGreater(weight(waits, "main", "fixed_frame", "nap"), least, waits)
        self.assertGreater(weight(waits, "main", "varying_frame"), least, waits)
        self.assertEqual(weight(waits, "fixed_frame", "varying_frame"), 0)

    def check_both(self, *flags):
        self.check("ptrace", *flags)
        self.need_perf_events()
        self.check("perf", *flags)

    def test_optimised(self):
        self.check_both()

    def test_unoptimised(self):
        self.check_both("-O0")

    def test_static_with_frame_pointers(self):
        self.check_both("-static", "-fno-omit-frame-pointer")

    def test_32_bit(self):
        if platform.machine() != "x86_64":
            self.skipTest("only x86-64 runs 32-bit x86 programs")
        self.check_both("-m32")


class Musl(LiveTest):
    """Its C library has no unwind tables, and the shared one no symbols either."""

    def check(self, *flags):
        self.need("musl-gcc")
        program = self.compile("unwind/endless.c", *flags, compiler="musl-gcc")
        for source in "ptrace", "perf":
            if source == "perf":
                self.need_perf_events()
            path, _ = self.record(program, options=["--source", source], as_user=True)
            for metric in "cpu", "wait":
                stacks = {stack: amount for stack, amount in self.folded(path, "--metric", metric).items()
                          if "work" in stack}
                for stack in stacks:
                    self.assertFalse(MARKS & set(stack[:stack.index("work")]), stack)
                    self.assertEqual(len(stack[:stack.index("work")]), len(set(stack[:stack.index("work")])))
                self.assertIn(("thread_main", "serve", "work"), {stack[2:5] for stack in stacks})
                self.assertGreater(weight(stacks, "serve", "pthread_exit", "at_thread_exit"), 0)
                self.assertGreater(weight(stacks, "_start", "exit", "at_program_exit"), 0)
        self.assertRegex(self.dwell("report", "--view", "waits", path).stdout, r"sleep +work ")

    def test_static(self):
        self.check("-static")

    def test_shared(self):
        self.check()


class Languages(LiveTest):
    def stacks_of(self, *command):
        path, self.done = self.record(*command, env={"OMP_NUM_THREADS": "1"})
        return self.folded(path, "--metric", "samples")

    def assert_mostly(self, stacks, *frames):
        self.assertGreater(weight(stacks, *frames), sum(stacks.values()) / 2, stacks)

    def test_cpp(self):
        self.need("c++")
        stacks = self.stacks_of(self.compile("languages/shapes.cpp", compiler="c++"))
        self.assert_mostly(without_marks(stacks), "main", "geometry::Mesh<double>::refine",
                           "geometry::Mesh<double>::smooth_[i]")

    def test_fortran(self):
        self.need("gfortran")
        program = self.compile("languages/plate.f90", "-fno-inline", compiler="gfortran")
        self.assert_mostly(self.stacks_of(program), "heat", "heat::sweep", "plate::relax")

    def test_rust(self):
        self.need("rustc")
        program = self.folder / "sieve"
        subprocess.run(["rustc", "-O", "-g", PROGRAMS / "languages/sieve.rs", "-o", program], check=True)
        stacks = without_marks(self.stacks_of(program))
        self.assert_mostly(stacks, "<[u8: 4] as sieve::numbers::Churn>::churn")
        self.assertGreater(weight(stacks, "sieve::numbers::mix_[i]"), 0)

    def test_go(self):
        self.need("go")
        program = self.folder / "trees"
        for flags in "", "-s -w":
            subprocess.run(["go", "build", f"-ldflags={flags}", "-o", program,
                            PROGRAMS / "languages/trees.go"], check=True)
            self.check_go(self.stacks_of(program))

    def check_go(self, stacks):
        self.assertGreater(weight(without_marks(stacks), "runtime.goexit", "main.plant", "main.grow"), 0)
        for stack in without_marks(stacks):
            if "main.grow" in stack:
                self.assertEqual(stack[0], "runtime.goexit")
                self.assertIn("main.plant", stack)

    def test_go_keeps_its_callers_on_the_system_stack(self):
        self.need("go")
        if platform.machine() != "x86_64":
            self.skipTest("Go's changes of stack are followed on x86-64 only")
        program = self.folder / "switches"
        subprocess.run(["go", "build", "-buildvcs=false", "-o", program], check=True,
                       cwd=PROGRAMS / "languages/switches")
        for source in "ptrace", "perf":
            if source == "perf":
                self.need_perf_events()
            path, _ = self.record(program, options=["--source", source], as_user=True)
            self.check_switches(path)

    def check_switches(self, path):
        cpu, waits = self.folded(path, "--metric", "samples"), self.folded(path, "--metric", "wait")
        callback = ("c_calls_back", "main.calledBack") * 2
        landmarks = {"main.main", "main.stamp", "main.intoC", *callback}
        for stacks, leaf, caller in ((cpu, "time.now", "main.stamp"), (cpu, "c_work", "main.intoC"),
                                     (waits, "c_nap", "main.intoC")):
            whole = {stack: amount for stack, amount in stacks.items()
                     if leaf in stack and stack[0] != "[truncated]" and caller in stack}
            self.assertEqual({tuple(frame for frame in stack if frame in landmarks) for stack in whole},
                             {("main.main", caller), ("main.main", *callback, caller)})
            self.assertGreater(sum(whole.values()), weight(stacks, leaf) / 2)
        self.assertGreater(weight(cpu, "main.descend", "runtime.newstack"), 0)
        self.assertRegex(self.dwell("report", "--view", "waits", path).stdout, r"sleep +runtime\S*[eE]poll")

    def test_javascript(self):
        self.need("node")
        stacks = self.stacks_of("sh", "-c", 'echo $$; exec node --perf-basic-prof "$0"',
                                PROGRAMS / "languages/primes.js")
        os.remove(f"/tmp/perf-{self.done.stdout.split()[0]}.map")
        named = {stack: amount for stack, amount in stacks.items()
                 if any("countPrimes" in frame for frame in stack)}
        self.assertGreater(weight(named, "node::Start"), sum(stacks.values()) / 4)


if __name__ == "__main__":
    main()
