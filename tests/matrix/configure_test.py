"""What CMake says of libraries that are missing or too old, and when warnings are errors."""

import subprocess

from support.live import SOURCE, LiveTest, main


class Configure(LiveTest):
    def configure(self, *options, **versions):
        """`versions` are those that pkg-config is to give for these modules."""
        modules, build = self.fresh_path(""), self.fresh_path("")
        modules.mkdir()
        for name, version in versions.items():
            (modules / f"{name}.pc").write_text(f"Name: {name}\nDescription: old\nVersion: {version}\n")
        return build, subprocess.run(["cmake", "-S", SOURCE, "-B", build, *options], capture_output=True,
                                     **self.options_for(env={"PKG_CONFIG_PATH": str(modules)}))

    def test_all_that_is_needed_is_named_at_once(self):
        _, done = self.configure(jansson="2.9", libdw="0.176")
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stderr, "libjansson is 2.9, older than 2.13. Install libjansson-dev")
        self.assertRegex(done.stderr, "libdw is 0.176.* elfutils-devel on Fedora")

    def test_a_user_may_lack_the_rest_and_gets_no_errors_for_warnings(self):
        build, done = self.configure(sqlite3="3.26")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, "Building without `export --format sqlite`.*libsqlite3-dev")
        commands = (build / "compile_commands.json").read_text()
        self.assertIn("without_sqlite3.c", commands)
        self.assertNotIn("-Werror", commands)


main()
