"""--heap on real programs: exact counts, shares, each kind of allocator, and no harm."""

import os
import subprocess

from support import live

EXACT = ["--heap-interval", 1]
MB = 1 << 20

# By function of heap/calls.c: allocations, their bytes, and the bytes that are never freed.
CALLS = {
    "before_main": (1, 77, 77),
    "by_malloc": (1001, 100100, 100),
    "by_calloc": (1, 210, 0),
    "by_alignment": (4, 6428, 5000),
    "by_realloc": (3, 200510, 500),
    "by_strdup": (1, 12, 12),
    "by_mmap": (2, 6 * MB, 3 * MB),
    "by_mremap": (2, 4 * MB, 3 * MB),
    "by_reserving": (1, 2 * MB, 2 * MB),
    "for_a_moment": (1, 64 * MB, 0),
    "for_a_thread": (1, 4444, 0),
    "far_down": (1, 555, 555),
    "for_the_child": (1, 6666, 6666),
    "in_the_child": (1, 333, 333),
    "before_exec": (1, 888, 0),
}
BY_NEW = (401, 100 * (40 + 120 + 40 + 256) + 40, 40)


class Heap(live.LiveTest):
    maxDiff = None

    def record_exactly(self, program, *options, **how):
        """Returns the folded stacks of allocations, of allocated and of live, and the recording."""
        path, done = self.record(program, options=[*EXACT, "--no-probe", *options], as_user=True, **how)
        self.assertNotIn("lost", done.stderr)
        return [self.folded(path, "--metric", metric)
                for metric in ("allocations", "allocated", "live")], path

    def assert_totals(self, metrics, expected):
        self.assertEqual({name: tuple(live.weight(stacks, name) for stacks in metrics)
                          for name in expected}, expected)

    def library(self, name):
        path = subprocess.check_output(["cc", f"-print-file-name={name}"], text=True).strip()
        if os.uname().machine != "x86_64":
            self.skipTest("only on x86-64 are an allocator's functions diverted")
        if path == name:
            self.skipTest(f"{name} is not installed")
        return path

    def check_calls(self, program, *options, **how):
        metrics, path = self.record_exactly(program, *options, **how)
        self.assert_totals(metrics, CALLS)
        # What an allocator maps for itself would show here.
        others = sum(metrics[1].values()) - sum(size for _, size, _ in CALLS.values())
        self.assertLess(others, 300_000)
        return metrics, path

    def check_operators(self, *flags, has_own_functions=False, **how):
        program = self.compile("heap/operators.cpp", "-std=c++17", *flags, compiler="c++")
        self.assert_totals(self.record_exactly(program, **how)[0], {
            "by_new": BY_NEW, "by_own_functions": (3, 1005, 5) if has_own_functions else (1, 5, 5)})

    def test_every_call_is_counted_with_its_whole_stack(self):
        for source in "auto", "ptrace":
            with self.subTest(source):
                metrics, path = self.check_calls(self.compile("heap/calls.c"), "--source", source)
                self.assertEqual(live.weight(metrics[0], "_start", "main", *["far_down"] * 2001), 1)
                peak = self.folded(path, "--metric", "peak")
                self.assertEqual(live.weight(peak, "for_a_moment"), 64 * MB)
                self.assertEqual(live.weight(peak, "far_down"), 0)

    def test_new_and_delete(self):
        self.check_operators()

    def test_rust_and_fortran(self):
        self.need("rustc", "gfortran")
        rust = self.folder / "boxes"
        subprocess.run(["rustc", "-O", live.PROGRAMS / "heap/boxes.rs", "-o", rust], check=True)
        fortran = self.compile("heap/arrays.f90", compiler="gfortran")
        for program, function in (rust, "by_vectors"), (fortran, "by_arrays"):
            self.assert_totals(self.record_exactly(program)[0], {function: (300, 300_000, 100_000)})

    def test_jemalloc_loaded(self):
        self.check_operators("-DMALLOCX", self.library("libjemalloc.so"), has_own_functions=True)

    def test_jemalloc_linked_in(self):
        self.check_calls(self.compile("heap/calls.c", self.library("libjemalloc_pic.a"), "-lm"))

    def test_tcmalloc_preloaded(self):
        preload = {"LD_PRELOAD": self.library("libtcmalloc_minimal.so.4")}
        if live.SANITIZED:
            self.skipTest("dwell itself would be given that allocator")
        self.check_operators(env=preload)

    def test_tcmalloc_linked_in(self):
        self.check_operators(self.library("libtcmalloc_minimal.a"))

    def test_mimalloc_loaded(self):
        # Built as C, it aborts where it cannot throw.
        self.check_operators("-DMI_MALLOC", "-DNEVER_FAILS", self.library("libmimalloc.so"),
                             has_own_functions=True)

    def test_sampled_shares(self):
        path, done = self.record(self.compile("heap/shares.c"), 300, options=["--heap"])
        truths = live.truths(done.stdout)
        allocated = self.folded(path, "--metric", "allocated")
        for name, size in truths.items():
            # Five standard deviations of a few hundred samples.
            self.assertAlmostEqual(live.weight(allocated, name) / size, 1, delta=0.25, msg=name)

    def test_a_window_holds_what_was_allocated_before_it(self):
        path, _ = self.record(self.compile("heap/early.c"), options=[*EXACT, "--keep-last", 0.2])
        held = self.folded(path, "--metric", "live")
        self.assertEqual([live.weight(held, name) for name in ("kept", "freed", "late")],
                         [1000 * 300, 0, 700])
        self.assertEqual(live.weight(self.folded(path, "--metric", "allocated"), "kept"), 0)

    def test_awkward_places_come_to_no_harm_and_show_no_leak(self):
        program = self.compile("heap/awkward.c", "-lm", "-Wl,-z,now")
        for case in "signals", "forks", "clone", "coroutine", "sandbox":
            with self.subTest(case):
                path, done = self.record(program, case, options=[*EXACT, "--no-probe"])
                self.assertEqual(done.stdout, "right\n")
                self.assertNotIn("wrote over", self.dwell("report", path).stderr)
                self.assertGreater(live.weight(self.folded(path, "--metric", "allocations"), "churn"), 0)
                held = self.folded(path, "--metric", "live")
                self.assertEqual(live.weight(held, "churn") + live.weight(held, "in_handler"), 0)

    def test_a_sanitizer_still_finds_a_leak_and_the_heap_is_counted(self):
        if live.EMULATED:
            self.skipTest("the sanitizer's shadow memory takes too long in the emulator")
        program = self.compile("heap/operators.cpp", "-std=c++17", "-DNEVER_FAILS",
                               "-fsanitize=address", compiler="c++")
        alone = subprocess.run([program], capture_output=True, text=True)
        path, done = self.record(program, options=EXACT, status=alone.returncode)
        self.assertEqual(*(text.count("Direct leak") for text in (alone.stderr, done.stderr)))
        self.assertEqual(live.weight(self.folded(path, "--metric", "live"), "by_new"), 40)


live.main()
