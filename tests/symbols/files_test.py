"""Where names come from: debug files, servers, other folders and JIT maps; and where they must not."""

import contextlib
import http.server
import lzma
import os
import re
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path

from support.live import LiveTest, main, weight

NAMED = ("main", "hidden_work", "inlined_work_[i]")


class Files(LiveTest):
    def setUp(self):
        self.need("objcopy", "readelf")
        self.place = self.folder / self._testMethodName / "with space"
        self.place.mkdir(parents=True)
        self.target = self.place / "target"

    def run_tool(self, *command):
        return subprocess.run(command, cwd=self.place, check=True, capture_output=True, text=True).stdout

    def build(self, *flags):
        shutil.copy(self.compile("names/hidden.c", *flags), self.target)

    def split(self, *flags):
        """Leaves the target stripped, and its debug information in target.debug."""
        self.build(*flags)
        self.run_tool("objcopy", "--only-keep-debug", "target", "target.debug")
        self.run_tool("objcopy", "--strip-all", "target")

    def build_id(self):
        return re.search(r"Build ID: (\w+)", self.run_tool("readelf", "-n", "target"))[1]

    def assert_named(self, path, *options):
        stacks = self.folded(path, *options)
        self.assertGreater(weight(stacks, *NAMED), weight(stacks, "main") / 3, stacks)

    def assert_unnamed(self, path, *options):
        frames = {frame for stack in self.folded(path, *options) for frame in stack}
        self.assertTrue(any(frame.startswith("target+0x") for frame in frames), frames)
        self.assertFalse(frames & {"hidden_work", "impostor"})

    def warnings(self, path):
        return " ".join(self.report(path)["warnings"])

    def test_each_form_of_dwarf(self):
        for flags in (["-gdwarf-3"], ["-gdwarf-4", "-gsplit-dwarf"], ["-gz"], ["-flto", "-no-pie"],
                      ["-static-pie", "-Wl,--compress-debug-sections=zlib-gnu"]):
            with self.subTest(flags):
                self.build(*flags)
                self.assert_named(self.record(self.target)[0])

    def test_zstd_sections(self):
        self.build()
        if "zstd" not in self.run_tool("objcopy", "--help"):
            self.skipTest("objcopy is too old to write zstd")
        self.run_tool("objcopy", "--compress-debug-sections=zstd", "target")
        self.assert_named(self.record(self.target)[0])

    def test_strings_that_are_cut_short_are_told(self):
        for packing in ("none", "zlib"):
            self.build()
            self.run_tool("objcopy", "--dump-section", ".debug_str=strings", "target")
            (self.place / "strings").write_bytes((self.place / "strings").read_bytes()[:-1])
            self.run_tool("objcopy", "--update-section", ".debug_str=strings", "target")
            self.run_tool("objcopy", f"--compress-debug-sections={packing}", "target")
            path = self.record(self.target)[0]
            self.assertIn(".debug_str is cut short", self.warnings(path))
            self.assertGreater(weight(self.folded(path), "main", "hidden_work"), 0)

    def test_dwarf_shared_by_dwz(self):
        self.need("dwz")
        self.build()
        shutil.copy(self.target, self.place / "twin")
        self.run_tool("dwz", "-m", "shared.debug", "target", "twin")
        self.assert_named(self.record(self.target)[0])
        (self.place / "shared.debug").unlink()
        self.assertIn("shared.debug", self.warnings(self.record(self.target)[0]))

    def test_missing_split_dwarf_is_told(self):
        self.build("-gsplit-dwarf")
        for split in self.folder.glob("hidden_cc_gsplit_dwarf*.dwo"):
            split.unlink()
        path, _ = self.record(self.target)
        self.assertIn("split DWARF is absent", self.warnings(path))
        self.assertGreater(weight(self.folded(path), "main", "hidden_work"), 0)

    def test_debug_link_counts_only_if_it_matches(self):
        for flags in [], ["-Wl,--build-id=none"]:
            with self.subTest(flags):
                self.split(*flags)
                self.run_tool("objcopy", "--add-gnu-debuglink=target.debug", "target")
                self.assert_named(self.record(self.target)[0])
                impostor = self.compile("names/hidden.c", "-DNAME=impostor", *flags)
                self.run_tool("objcopy", "--only-keep-debug", impostor, "target.debug")
                self.assert_unnamed(self.record(self.target)[0])

    def test_mini_debug_info(self):
        self.split()
        self.run_tool("objcopy", "--strip-debug", "target.debug")
        packed = lzma.compress((self.place / "target.debug").read_bytes())
        (self.place / "names.xz").write_bytes(packed)
        self.run_tool("objcopy", "--add-section", ".gnu_debugdata=names.xz", "target")
        self.assertGreater(weight(self.folded(self.record(self.target)[0]), "main", "hidden_work"), 0)
        (self.place / "names.xz").write_bytes(packed[:-40])
        self.run_tool("objcopy", "--update-section", ".gnu_debugdata=names.xz", "target")
        path = self.record(self.target)[0]
        self.assert_unnamed(path)
        self.assertIn(".gnu_debugdata cannot be decompressed", self.warnings(path))

    def test_root_takes_no_debug_file_from_a_stranger(self):
        if os.geteuid():
            self.skipTest("only root can give a file away")
        self.split()
        self.run_tool("objcopy", "--add-gnu-debuglink=target.debug", "target")
        os.chown(self.place / "target.debug", 54321, 54321)
        self.assert_unnamed(self.record(self.target)[0])

    def test_pipe_in_place_of_a_debug_file_is_not_opened(self):
        self.split()
        self.run_tool("objcopy", "--add-gnu-debuglink=target.debug", "target")
        (self.place / "target.debug").unlink()
        os.mkfifo(self.place / "target.debug")
        self.assert_unnamed(self.record(self.target)[0])

    def test_symbols_folder_is_searched_by_build_id(self):
        self.split()
        path, _ = self.record(self.target)
        self.target.unlink()
        wrong, right = self.place / "wrong", self.place / "right" / "deep"
        wrong.mkdir()
        right.mkdir(parents=True)
        shutil.copy(self.compile("names/hidden.c", "-DNAME=impostor"), wrong / "target")
        (self.place / "target.debug").rename(right / "any name")
        self.assert_unnamed(path)
        self.assert_unnamed(path, "--symbols", wrong)
        self.assert_named(path, "--symbols", f"{wrong}:{right.parent}")
        self.assertIn("nowhere", self.dwell("report", "--symbols", "nowhere", path, status=2).stderr)

    def test_sysroot_is_searched_by_path_and_build_id(self):
        self.split()
        path, _ = self.record(self.target)
        root, build_id = self.place / "root", self.build_id()
        copy = root / self.target.relative_to("/")
        debug = root / "usr/lib/debug/.build-id" / build_id[:2] / f"{build_id[2:]}.debug"
        copy.parent.mkdir(parents=True)
        debug.parent.mkdir(parents=True)
        shutil.copy(self.compile("names/hidden.c", "-DNAME=impostor"), copy)
        self.assert_unnamed(path, "--sysroot", root)
        (self.place / "target.debug").rename(debug)
        self.assert_named(path, "--sysroot", root)
        self.target.rename(copy)
        self.assert_named(path, "--sysroot", root)
        copy.unlink()
        self.assert_named(path, "--sysroot", root)

    def test_recording_needs_no_binary(self):
        self.build()
        path, _ = self.record(self.target)
        shutil.copy(self.compile("names/hidden.c", "-DNAME=impostor"), self.target)
        self.assert_named(path)

    def test_replaced_program_is_never_used(self):
        for source in "auto", "ptrace":
            for flags in [], ["-Wl,--build-id=none"]:
                with self.subTest(source=source, flags=flags):
                    self.build(*flags)
                    shutil.copy(self.compile("names/hidden.c", "-DNAME=impostor", *flags), self.place / "new")
                    path, _ = self.record(self.target, f"mv '{self.place}/new' '{self.target}'",
                                          options=["--source", source])
                    self.assertEqual(weight(self.folded(path), "impostor"), 0)

    def test_two_builds_at_one_path_stay_apart(self):
        first, second = (self.compile("names/hidden.c", f"-DNAME={name}") for name in ("first", "second"))
        script = 'for build in "$@"; do cat "$build" > "$0"; chmod +x "$0"; "$0"; done'
        stacks = self.folded(self.record("sh", "-c", script, self.target, first, second)[0])
        self.assertLess(weight(stacks, "main", "second"), 140_000)
        self.assertGreater(weight(stacks, "main", "second"), 0)
        self.assertLess(weight(stacks, "main", "first"), 140_000)

    def test_debuginfod_is_asked_only_when_set(self):
        self.split()
        wanted, debug_file, asked = f"/buildid/{self.build_id()}/debuginfo", self.place / "target.debug", []

        class Server(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                body = debug_file.read_bytes() if self.path == wanted else b""
                self.send_response(200 if body else 404)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Server) as server:
            threading.Thread(target=server.serve_forever, args=[0.02]).start()
            self.addCleanup(server.shutdown)
            settings = {"DEBUGINFOD_CACHE_PATH": str(self.place / "cache"), "no_proxy": "127.0.0.1",
                        "DEBUGINFOD_URLS": ""}
            self.assert_unnamed(self.record(self.target, env=settings)[0])
            self.assertEqual(asked, [])
            settings["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
            self.assert_named(self.record(self.target, env=settings)[0])
            self.assertIn(wanted, asked)
            server.shutdown()

    def silent_server(self, **more):
        """Returns a socket that answers nobody, and the environment that makes it the debuginfod server."""
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(60)
        return server, {"DEBUGINFOD_CACHE_PATH": str(self.place / "cache"), "no_proxy": "127.0.0.1",
                        "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}", **more}

    def test_silent_debuginfod_is_given_up_and_told(self):
        self.split()
        path, done = self.record(self.target, env=self.silent_server(DEBUGINFOD_TIMEOUT="1")[1])
        self.assertIn("did not answer", done.stderr)
        self.assertIn("did not answer", self.warnings(path))
        self.assert_unnamed(path)
        # An empty file there would keep the next run from asking.
        self.assertEqual(list(self.place.glob("cache/*/debuginfo")), [])

    def test_only_the_first_run_of_a_comparison_waits_for_debuginfod(self):
        self.split()
        command = f"'{self.target}'"
        done = self.dwell("compare", "-r", "2", command, command, env=self.silent_server(DEBUGINFOD_TIMEOUT="1")[1])
        self.assertEqual(done.stderr.count("going on without debuginfod"), 1, done.stderr)

    def test_ctrl_c_ends_the_wait_for_debuginfod(self):
        self.split()
        server, settings = self.silent_server(DEBUGINFOD_TIMEOUT="600")
        path = self.fresh_path()
        with subprocess.Popen(self.command_for(["record", "-o", path, "--", self.target]), start_new_session=True,
                              stderr=subprocess.DEVNULL, **self.options_for(env=settings)) as dwell, server.accept()[0]:
            # The first may come while the program still runs, and then ends only that.
            for _ in range(100):
                os.killpg(dwell.pid, signal.SIGINT)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    dwell.wait(0.3)
                    break
        self.assertIn("debuginfod are missing: it was interrupted", self.warnings(path))


class GeneratedCode(LiveTest):
    def profile(self, *arguments):
        path, done = self.record(self.compile("names/generated.c"), *arguments)
        Path(done.stdout.strip()).unlink()
        self.stacks, self.warnings = self.folded(path), " ".join(self.report(path)["warnings"])

    def assert_refused(self, reason):
        self.assertIn(reason, self.warnings)
        self.assertGreater(weight(self.stacks, "[generated code]"), 0)
        self.assertEqual(weight(self.stacks, "hot loop (script:3)"), 0)

    def test_map_names_it(self):
        self.profile("listed")
        self.assertGreater(weight(self.stacks, "main", "hot loop (script:3)"), 0, self.stacks)

    def test_address_that_two_functions_had_gets_neither_name(self):
        self.profile("twice")
        self.assert_refused("")
        self.assertEqual(weight(self.stacks, "another function"), 0)

    def test_link_is_not_followed(self):
        self.profile("link", self.folder / "elsewhere")
        self.assert_refused("it is a link")

    def test_another_users_map_is_not_trusted(self):
        if os.geteuid():
            self.skipTest("only root can give a file away")
        self.profile("foreign")
        self.assert_refused("belongs to another user")


if __name__ == "__main__":
    main()
