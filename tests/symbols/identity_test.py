"""Functions that share a name are told apart, and functions that share their code are not guessed."""

import html
import json
import subprocess

from support.live import PROGRAMS, LiveTest, main, weight

SECOND = str(PROGRAMS / "identity/second.cpp")
FOLDING = ("-ffunction-sections", "-Wl,--icf=all")
APART = {"draw(Mesh)", "draw(Text)", "draw(Mesh, Text)", "Grid::at()", "Grid::at() const",
         "helper [namesakes.cpp]", "helper [second.cpp]", "(anonymous namespace)::hidden [namesakes.cpp]",
         "(anonymous namespace)::hidden [second.cpp]", "alone", "Shape::~Shape"}


class Identity(LiveTest):
    recordings = {}

    def profile(self, source, *flags, compiler="cc"):
        self.need(compiler)
        program = self.compile(f"identity/{source}", *flags, compiler=compiler)
        if program not in self.recordings:
            self.recordings[program] = self.record(program)[0]
        return self.recordings[program]

    def namesakes(self, *flags, compiler="c++"):
        return self.profile("namesakes.cpp", *flags, SECOND, compiler=compiler)

    def frames(self, path, *options):
        return {frame.removesuffix("_[i]") for stack in self.folded(path, *options) for frame in stack}

    def assert_no_recursion(self, path):
        stacks = self.folded(path)
        self.assertTrue(any("main" in stack for stack in stacks), stacks)
        for stack in stacks:
            own = [frame.removesuffix("_[i]") for frame in stack[stack.index("main"):]] if "main" in stack else []
            own = own[:own.index("cpu_ns")] if "cpu_ns" in own else own
            own = [frame for frame in own if frame != "clock_gettime" and not frame.endswith("_[k]")]
            self.assertEqual(len(own), len(set(own)), stack)


class Namesakes(Identity):
    def test_they_are_apart_with_and_without_dwarf(self):
        for compiler, flags in ("c++", []), ("c++", ["-g0"]), ("clang++", []):
            with self.subTest(compiler=compiler, flags=flags):
                path = self.namesakes(*flags, compiler=compiler)
                self.assertLessEqual(APART, self.frames(path))
                self.assertLessEqual(APART, {row["name"] for row in self.report(path)["rows"]})
                self.assert_no_recursion(path)

    def test_inlined_overloads_lambdas_and_their_templates(self):
        frames = self.frames(self.namesakes())
        self.assertLessEqual({"scale(char const*)", "scale(unsigned long, Mesh const&)"}, frames)
        self.assertEqual(len([name for name in frames if "::operator()" in name]), 2, frames)
        self.assertEqual(len([name for name in frames if name.startswith("apply<")]), 2, frames)

    def test_names_as_shown_and_short_names_select(self):
        path = self.namesakes()
        for pattern, expected in {"draw(Mesh)": {"draw(Mesh)", "draw(Mesh, Text)"},
                                  r"^draw\(Text\)$": {"draw(Text)", "draw(Mesh, Text)"},
                                  "Grid::at()": {"Grid::at()"}, "alone(int)": {"alone"},
                                  "helper [second.cpp]": {"helper [second.cpp]"},
                                  "^helper$": {"helper [second.cpp]", "helper [namesakes.cpp]"}}.items():
            with self.subTest(pattern):
                self.assertEqual(self.frames(path, "--focus", pattern) & APART, expected)
        self.assertLessEqual(APART, self.frames(path, "--hide", "Mesh|cpp"))

    def test_annotate(self):
        for name, expected in ("draw(Text)", {"draw(Text)"}), ("Grid::at", {"Grid::at()", "Grid::at() const"}):
            listing = json.loads(self.dwell("annotate", "--format", "json", name, self.namesakes()).stdout)
            self.assertEqual({row["name"] for row in listing["rows"]}, expected)

    def test_exports(self):
        for form in "callgrind", "speedscope", "firefox", "flamegraph":
            with self.subTest(form):
                text = html.unescape(self.dwell("export", "--format", form, self.namesakes()).stdout)
                self.assertIn("draw(Text)", text)
                self.assertIn("helper [second.cpp]", text)

    def test_diff_pairs_them_across_builds(self):
        for base, new, wanted in (([], ["-DEDITED"], 2), (["-g0"], [], 0), (["-O0"], [], 2)):
            output = self.dwell("diff", "--format", "json", self.namesakes(*base), self.namesakes(*new)).stdout
            both = {row["name"] for row in json.loads(output)["rows"] if row["base_us"] and row["new_us"]}
            self.assertLessEqual(APART - {"draw(Mesh, Text)", "draw(Text)"}, both)
            self.assertIn("draw(Text const&)" if new else "draw(Text)", both)
            self.assertEqual(len([name for name in both if "::operator()" in name]), wanted)

    def test_static_functions_of_two_libraries(self):
        libraries = [str(self.compile("identity/plugin.c", "-shared", "-fPIC", "-g0", f"-DENTRY={name}_entry",
                                      name=f"lib{name}.so")) for name in ("first", "second")]
        stacks = self.folded(self.profile("host.c", *libraries))
        for name in "first", "second":
            self.assertGreater(weight(stacks, f"{name}_entry", f"step [lib{name}.so]"), 0, stacks)

    def test_part_that_was_split_off_is_no_recursion(self):
        path = self.profile("split.c", compiler="gcc")
        self.assertIn("work", self.frames(path))
        self.assert_no_recursion(path)

    def test_rust_instances(self):
        self.need("rustc")
        for flags in ["-g"], []:
            program = self.fresh_path("")
            subprocess.run(["rustc", "-O", *flags, PROGRAMS / "identity/generic.rs", "-o", program], check=True)
            names = {name for name in self.frames(self.record(program)[0]) if name.startswith("generic::spin")}
            self.assertEqual(len(names), 2, names)
            if flags:
                self.assertEqual({name.partition("<")[2] for name in names}, {"u8>", "u64>"})


class Folding(Identity):
    def assert_functions(self, path, expected):
        self.assertEqual({name for name in self.frames(path) if "idle" in name or "busy" in name}, expected)

    def test_call_sites_name_what_linkers_folded(self):
        for compiler, flags in ("gcc", ["-fno-ipa-icf", "-fuse-ld=gold"]), ("clang", ["-fuse-ld=lld"]):
            with self.subTest(flags):
                self.need(flags[-1].replace("-fuse-ld=", "ld."))
                path = self.profile("folded.c", *flags, *FOLDING, compiler=compiler)
                self.assert_functions(path, {"public_busy", "static_busy", "pointed_busy or pointed_idle"})
                self.assertIn("real", self.frames(path))
                self.assertGreater(weight(self.folded(path, "--focus", "^pointed_idle$"), "main"), 0)
                listing = self.dwell("annotate", "public_busy", path).stdout
                self.assertIn("clock_gettime", listing)

    def test_without_dwarf_it_is_one_of_them(self):
        self.need("ld.lld")
        path = self.profile("folded.c", "-g0", "-fuse-ld=lld", *FOLDING, compiler="clang")
        self.assert_functions(path, {f"{kind}_busy or {kind}_idle" for kind in ("public", "static", "pointed")})

    def test_what_gcc_folded(self):
        for flags, static in ([], "static_busy"), (["-g0"], "static_busy or static_idle"):
            path = self.profile("folded.c", *flags, compiler="gcc")
            self.assert_functions(path, {"public_busy", static, "pointed_busy"})
            self.assertIn("real", self.frames(path))
        for source in "wrapped.c", "erased.c":
            self.assert_functions(self.profile(source, compiler="gcc"), {"busy or idle"})

    def test_stub_names_what_a_library_folded(self):
        self.need("ld.lld", "clang")
        library = self.compile("identity/plugin.c", "-shared", "-fPIC", "-g0", "-fuse-ld=lld", "-DENTRY=first_entry",
                               "-DTWIN=second_entry", *FOLDING, compiler="clang", name="libtwins.so")
        stacks = self.folded(self.profile("host.c", str(library)))
        for name in "first_entry", "second_entry":
            self.assertGreater(weight(stacks, "main", name, "step"), 0, stacks)


if __name__ == "__main__":
    main()
