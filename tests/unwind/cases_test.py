"""Programs that profilers get wrong. Each has its commands in `build`, and the truth in `expect`."""

import re
import shutil
import subprocess

from support.live import PROGRAMS, LiveTest, main, weight


class Cases:
    """Each source runs all of these, as an ordinary user."""

    def profile(self, case, *needs):
        self.need("gcc", *needs)
        folder = self.folder / "cases"
        if not folder.exists():
            shutil.copytree(PROGRAMS / "cases", folder)
        subprocess.run(["sh", "build"], cwd=folder / case, check=True)
        self.path, self.done = self.run_target(folder / case / "target")
        self.stacks, self.samples = self.folded(self.path), self.effective_samples(self.path)
        self.frames = {frame for stack in self.stacks for frame in stack}
        self.assertGreater(self.report(self.path)["summary"]["samples"], 50)
        self.assertNotIn("[unknown]", self.frames)

    def assert_path(self, share, *frames, slack=0.06):
        """These frames follow each other directly. The slack is for starting up and for clocks."""
        found = sum(amount for stack, amount in self.stacks.items()
                    if f";{';'.join(frames)};" in f";{';'.join(stack)};")
        self.assert_share(found, sum(self.stacks.values()), share, self.samples, slack)

    def test_stripped_library_lends_no_neighbours_name(self):
        self.profile("stripped-lib")
        hottest = self.report(self.path)["rows"][0]["name"]
        self.assertRegex(hottest, r"^libwork\.so\+0x[0-9a-f]+$")
        self.assert_path(1, "main", "lib_entry", hottest)
        self.assertNotIn("innocent_export", self.frames)

    def test_plugins_at_one_address_stay_apart(self):
        self.profile("dlclose-reuse")
        self.assert_path(0.7, "main", "use_plugin", "alpha_work")
        self.assert_path(0.3, "main", "use_plugin", "omega_work")

    def test_inlined_frames_through_lld_split_and_compressed_dwarf(self):
        self.profile("clang-lld-dwo", "clang", "ld.lld")
        self.assert_path(0.5, "main", "clang_outer", "clang_inlined_[i]")
        self.assert_path(0.5, "main", "dwo_outer", "dwo_inlined_[i]")
        source = (PROGRAMS / "cases/clang-lld-dwo/part.c").read_text().splitlines()
        first, second, *_ = self.report(self.path, "--view", "lines")["rows"]
        for row in first, second:
            self.assertTrue(row["file"].endswith("part.c"), row)
            self.assertIn("BURN", source[row["line"] - 1])

    def test_vdso_and_linkage_stubs_have_names(self):
        self.profile("vdso-plt")
        self.assert_path(0.5, "main", "ask_the_time")
        self.assert_path(0.5, "main", "call_through_plt")
        allowed = re.compile(r"call_through_plt|tiny_callee(@plt)?|cpu_ms|.*clock_gettime.*|\[.*|.*_\[k]")
        for stack in self.stacks:
            if "call_through_plt" in stack:
                for frame in stack[stack.index("call_through_plt"):]:
                    self.assertTrue(allowed.fullmatch(frame), frame)
        modules = {row["name"] for row in self.report(self.path, "--view", "modules")["rows"]}
        self.assertIn("[vdso]", modules)

    def test_deep_stacks_reach_main_or_are_marked(self):
        self.profile("deep-stack")
        self.assert_path(1 / 3, "main", "touched_frame", "leaf_below_touched")
        self.assert_path(1 / 3, "untouched_frame", "leaf_below_untouched")
        self.assert_path(1 / 3, "descend", "leaf_below_recursion")
        for stack in self.stacks:
            if "leaf_below_recursion" in stack and stack[0] != "[truncated]":
                self.assertEqual(stack[stack.index("main") + 1:].count("descend"), 1000)
            if "untouched_frame" in stack:
                self.assertIn(stack[stack.index("untouched_frame") - 1], ("main", "[truncated]"))
        for leaf in "leaf_below_untouched", "leaf_below_recursion":
            self.assertGreater(weight(self.stacks, "main", leaf), 0)

    def test_odd_unwind_tables(self):
        self.profile("odd-cfi")
        self.assert_path(1 / 3, "main", "debug_frame_caller", "debug_frame_leaf")
        self.assert_path(1 / 3, "main", "realigned_caller", "realigned_leaf")
        self.assert_path(1 / 3, "main", "ends_in_call", "noreturn_leaf")
        self.assertNotIn("wrong_neighbour", self.frames)

    def test_tiny_coroutine_survives_and_has_its_own_root(self):
        self.profile("tiny-coroutine")
        self.assertEqual(self.done.stdout, "survived\n")
        self.assert_path(1, "coroutine_entry", "coroutine_work")
        for stack in self.stacks:
            if "coroutine_entry" in stack:
                self.assertEqual(stack.index("coroutine_entry"), 1, stack)
                self.assertRegex(stack[0], r"^(__start_context|__startcontext|libc\.so\.6\+0x\w+)$")

    def test_worker_with_masked_signals_is_sampled(self):
        self.profile("masked-worker")
        self.assert_path(1, "worker_main", "masked_work")
        self.assertEqual(self.report(self.path, "--view", "threads", "--sort", "cpu")["rows"][0]["name"],
                         "io; pool 1")


class WithPerfEvents(Cases, LiveTest):
    def run_target(self, target):
        self.need_perf_events()
        return self.record(target, options=["--source", "perf"], as_user=True)


class WithPtrace(Cases, LiveTest):
    def run_target(self, target):
        return self.record(target, as_user=True, no_perf=True)


if __name__ == "__main__":
    main()
