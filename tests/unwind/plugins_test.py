"""Code keeps its own names, and gets no other's, when its file goes away or it moves."""

import subprocess

from support.live import LiveTest, main, weight


class Plugins:
    """Each source runs all of these, as an ordinary user."""

    def command(self, how, seconds, rounds, *flags):
        libraries = [self.compile("unwind/plugin.c", f"-DNAME={name}", "-shared", "-fPIC", *flags)
                     for name in ("first", "other")]
        return self.compile("unwind/host.c"), how, str(seconds), str(rounds), *libraries

    def profile(self, how, *flags, seconds=0.15, rounds=1):
        path, _ = self.record(*self.command(how, seconds, rounds, *flags), as_user=True,
                              options=["--source", self.source])
        self.read(path)
        return path

    def read(self, path):
        self.cpu, self.waits = (self.folded(path, "--metric", metric) for metric in ("samples", "wait"))
        for stacks in self.cpu, self.waits:
            self.assertEqual(weight(stacks, "run_first", "other"), 0, stacks)
            self.assertEqual(weight(stacks, "run_other", "first"), 0, stacks)

    def assert_named(self, *callees, names=("first", "other"), share=0.75):
        for name in names:
            self.assertGreater(weight(self.cpu, "main", f"run_{name}", name, *callees),
                               share * weight(self.cpu, f"run_{name}"), self.cpu)
            self.assertGreater(weight(self.waits, "main", f"run_{name}", name), 0, self.waits)

    def test_unlinked_without_a_build_id(self):
        self.profile("unlinked", "-Wl,--build-id=none")
        self.assert_named()

    def test_replaced_on_disk(self):
        path = self.profile("replaced")
        self.assert_named()
        self.assertIn("private_work", self.dwell("report", "--symbols", self.folder, path).stdout)

    def test_memfd_that_is_still_open_has_every_name(self):
        self.profile("memfd open")
        self.assert_named("private_work")

    def test_copied_over_itself(self):
        self.profile("moved")
        self.assert_named("private_work")

    def test_other_code_moved_over_a_file_is_not_the_files(self):
        self.profile("moved mremap altered")
        self.assertGreater(weight(self.cpu, "run_first", "[generated code]"), 0)
        self.assertEqual(weight(self.cpu, "private_work"), 0)

    def test_attached_after_it_was_replaced(self):
        self.check_attached("replaced")

    def test_attached_to_a_memfd_that_was_closed(self):
        self.check_attached("memfd")

    def test_attached_after_it_was_moved(self):
        self.check_attached("moved mremap")

    def check_attached(self, how):
        command = self.command(f"{how} announce", 30, 1)
        with subprocess.Popen(command, stdout=subprocess.PIPE, **self.options_for(as_user=True)) as host:
            try:
                host.stdout.readline()
                path = self.fresh_path()
                self.dwell("record", "-o", path, "--source", self.source, "-p", host.pid,
                           "--duration", "0.2", as_user=True)
            finally:
                host.kill()
        self.read(path)
        self.assertGreater(weight(self.cpu, "main", "run_first", "first"), 0.75 * sum(self.cpu.values()))

    def test_taking_turns_at_one_address(self):
        for how in "kept", "crowded":
            self.profile(how, seconds=0.0003, rounds=300)
            self.assert_named("private_work", share=0.25)


class WithPerfEvents(Plugins, LiveTest):
    source = "perf"

    def setUp(self):
        self.need_perf_events()


class WithPtrace(Plugins, LiveTest):
    source = "ptrace"


if __name__ == "__main__":
    main()
