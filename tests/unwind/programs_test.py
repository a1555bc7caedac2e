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
        # A sleep's stack is always seen once, and then it has all of the sleep.
        self.assertGreater(weight(waits, "main", "fixed_frame", "nap"), 90_000, waits)
        self.assertGreater(weight(waits, "main", "varying_frame"), 90_000, waits)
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

    def test_go_gets_no_caller_from_a_stack_that_it_left(self):
        self.need("go")
        program = self.folder / "trees"
        for flags in "", "-s -w":
            subprocess.run(["go", "build", f"-ldflags={flags}", "-o", program,
                            PROGRAMS / "languages/trees.go"], check=True)
            self.check_go(self.stacks_of(program))

    def check_go(self, stacks):
        self.assertGreater(weight(without_marks(stacks), "runtime.goexit", "main.plant", "main.grow"), 0)
        self.assertGreater(weight(stacks, "runtime.systemstack"), 0)
        for stack in stacks:
            if "runtime.systemstack" in stack:
                self.assertEqual(stack[:2], ("[truncated]", "runtime.systemstack"))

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
