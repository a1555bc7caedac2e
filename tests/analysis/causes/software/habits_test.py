"""The habits that stacks alone show, and how the first screen and `diff` charge library time."""

import json
import subprocess

from support import live

STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
RUST_VEC = "alloc::vec::Vec<T,A>"

# What a line calls, and the cure.
CALLS = {
    "std::vector<int>::vector(std::vector<int> const&);operator new;malloc": "avoid-copy",
    "Config::Config(Config const&);std::_Rb_tree<int>::_M_copy<false>;operator new": "avoid-copy",
    f"std::operator+<char>;{STRING}::append;__memmove_avx_unaligned_erms": "avoid-copy",
    "std::shared_ptr<Cell>::~shared_ptr;std::_Sp_counted_base<2>::_M_release": "avoid-copy",
    f"<{RUST_VEC} as core::clone::Clone>::clone;malloc;_int_malloc": "avoid-copy",
    "_gfortran_internal_pack": "avoid-copy",
    "xmalloc;malloc;_int_malloc;unlink_chunk": "reuse-allocation",
    "std::vector<int>::push_back;std::vector<int>::_M_realloc_insert<int>;free": "reuse-allocation",
    "std::__1::vector<int>::__push_back_slow_path<int>;operator new": "reuse-allocation",
    f"{RUST_VEC}::push;alloc::raw_vec::RawVec<T,A>::grow_one;realloc": "reuse-allocation",
    f"std::map<{STRING}, int>::find;std::less<{STRING} >::operator();__memcmp_sse2": "change-container",
    "std::set<int>::lower_bound": "change-container",
    "std::__1::vector<long>::erase[abi:v15006];__memmove_sse2_unaligned": "change-container",
    "std::find_if<It, Wanted>;Wanted::operator()": "change-container",
    "std::unordered_set<int>::insert;std::_Hashtable<int>::_M_rehash": "change-container",
    "core::slice::<impl [T]>::contains": "change-container",
    "std::__cxx11::basic_regex<char>::basic_regex;std::vector<int>::_M_realloc_insert": "hoist",
    "__strlen_evex": "hoist",
    "fopen;_IO_file_open;open64": "hoist",
    "std::__cxx11::stoi;std::__throw_invalid_argument;__cxa_throw;uw_update_context": "avoid-exceptions",
    "std::__cxx11::basic_ostringstream<char>::basic_ostringstream;__dynamic_cast": "cheaper-call",
    "snprintf;__vfprintf_internal;_itoa_word": "cheaper-call",
    "__dynamic_cast;__strcmp_avx2": "cheaper-call",
    "_gfortran_st_read;data_transfer_init;malloc": "cheaper-call",
    "std::ostream::operator<<;std::endl<char>;std::ostream::flush;write": "batch-calls",
    "__popcountdi2": "optimise-build",
    # As AArch64 has them
    "std::shared_ptr<Cell>::shared_ptr;__aarch64_ldadd4_acq_rel": "avoid-copy",
    f"{STRING}::_M_construct<char*>;__memcpy_sve": "avoid-copy",
    "std::vector<int>::erase;__memmove_generic": "change-container",
    "__strlen_asimd": "hoist",
    "pthread_mutex_lock;__aarch64_cas4_acq": "batch-calls",
    "malloc;_int_malloc;__aarch64_swp8_acq": "reuse-allocation",
    # Needed, as far as stacks show
    f"std::unordered_map<{STRING}, int>::find;std::_Hash_bytes": None,
    "std::panicking::panic_count::count_is_zero": None,
    "<f64 as core::clone::Clone>::clone": None,
    "std::lower_bound<It, int>": None,
    "std::__1::operator!=<std::__1::__wrap_iter<char*> >": None,
    "std::sort<It>;std::__introsort_loop<It>": None,
    "std::remove_if<It, Old>;std::__find_if<It, Old>": None,
    "bsearch;__strcmp_avx2": None,
    "__sin_fma": None,
    "parse_header": None,
}


class Habits(live.LiveTest):
    def profile(self, stacks):
        path = self.fresh_path(".folded")
        path.write_text("".join(f"main;{stack} {time}\n" for stack, time in stacks.items()))
        return path

    def rows(self, stacks):
        return json.loads(self.dwell("explain", "--format", "json", self.profile(stacks)).stdout)["rows"]

    def test_each_library_call_has_its_cure_at_its_caller(self):
        for call, cure in CALLS.items():
            with self.subTest(call):
                row = self.rows({f"work;{call}": 700, "other": 300})[0]
                self.assertEqual(row.get("cure"), cure)
                if cure:
                    self.assertEqual((row["name"], row["cause"]), ("work", "library"))
                    self.assertTrue(row["saves_pct_low"] <= row["saves_pct"] <= row["saves_pct_high"]
                                    <= row["gain_pct"], row)
                    self.assertTrue(25 < row["saves_pct"] <= 70, row)

    def test_destructors_count_for_the_copies_that_made_their_objects(self):
        rows = self.rows({"work;std::map<int, int>::map(std::map<int, int> const&);malloc": 400,
                          "use;std::map<int, int>::~map;std::_Rb_tree<int>::_M_erase;free": 300, "other": 300})
        self.assertEqual([(row["name"], row.get("cure"), row["share_pct"]) for row in rows],
                         [("work", "avoid-copy", 70), ("other", None, 30)])

    def test_rows_are_in_the_order_of_their_savings(self):
        rows = self.rows({"other": 500, "note;fflush;write": 200, "check;__cxa_throw": 300})
        self.assertEqual([row["name"] for row in rows], ["check", "note", "other"])

    def test_a_habit_that_is_spread_thin_is_added_up(self):
        stacks = {f"step{i};malloc": 20 - i // 4 for i in range(40)} | {f"step{i}": 20 for i in range(40)}
        row = self.rows(stacks)[0]
        self.assertEqual((row["name"], row["cure"]), ("[many functions]", "reuse-allocation"))
        self.assertAlmostEqual(row["share_pct"], 100 * 620 / 1420, delta=0.1)
        self.assertEqual([line["name"] for line in row["lines"][:2]], ["step0", "step1"])

    def test_the_first_screen_names_the_programs_functions_briefly(self):
        name = f"load<{', '.join([STRING] * 20)} >"
        path = self.profile({f"{name};std::map<int, int>::find": 800, "other": 200})
        text = self.dwell("report", "--view", "summary", "--width", 120, path).stdout
        self.assertRegex(text, r"^load<.{0,45}, with 80% of the time, looks keys up in a tree")
        self.assertRegex(text, r"80\.0%.* load<.*100% in std::map::find")
        self.assertLess(len(text), 1500)

    def test_the_digits_of_a_format_are_still_to_be_converted(self):
        plain, digits = (self.rows({f"work;snprintf;{leaf}": 800, "other": 200})[0]["saves_pct"]
                         for leaf in ("__vfprintf_internal", "__printf_fp_l"))
        self.assertLess(digits, plain - 10)

    def test_a_pattern_that_is_compiled_anew_also_matches_slowly(self):
        [row] = self.rows({"work;regcomp": 600, "work;regexec": 400})
        self.assertEqual(row["cure"], "hoist")
        self.assertGreater(row["saves_pct"], 85)

    def test_a_selection_is_not_called_the_run(self):
        text = self.dwell("explain", "--focus", "work", self.profile({"work;malloc": 600, "other": 400})).stdout
        self.assertIn("of the selection", text)
        self.assertNotRegex(text, "whole run|of the run")

    def test_a_comparison_can_charge_library_time_to_its_callers(self):
        base = self.profile({"work;__libc_free;__int_free": 900, "other": 100})
        new = self.profile({"work": 10, "other": 100})
        rows = json.loads(self.dwell("diff", "--by", "own-function", "--format", "json", base, new).stdout)["rows"]
        self.assertEqual((rows[0]["name"], rows[0]["base_us"], rows[0]["new_us"]), ("work", 900, 10))


class Recorded(live.LiveTest):
    """Programs of the corpus, whose comments give the cure and the line."""

    def first_row(self, program):
        path, _ = self.record(program, options=["--no-probe"])
        return json.loads(self.dwell("explain", "--format", "json", path).stdout)["rows"][0]

    def check(self, name, compiler, *flags):
        self.need(compiler)
        [source] = (live.SOURCE / "bench/cures").glob(f"*/{name}")
        row = self.first_row(self.compile(source, *flags, compiler=compiler))
        self.assertIn(f"cure: {row['cure']}", source.read_text().splitlines()[row["line"] - 1], row)
        return row

    def test_a_copy_is_charged_past_the_constructor_that_the_compiler_wrote(self):
        self.assertEqual(self.check("struct_by_value.cpp", "g++")["verdict"], "makes copies of Tariff")

    def test_a_call_is_known_by_its_instruction_where_the_stack_shows_an_alias(self):
        self.assertIn("memmove", self.check("shift_array.c", "gcc")["verdict"])

    def test_a_stripped_library_that_jumps_to_unnamed_code(self):
        self.check("internal_read.f90", "gfortran", "-cpp")

    def test_a_function_too_small_for_its_call(self):
        self.assertIn("cell_at", self.check("tiny_accessor.c", "gcc")["verdict"])

    def test_arguments_that_recur_are_followed_through_a_fortran_function(self):
        self.check("solar_yield.f90", "gfortran", "-cpp")

    def test_an_iterator_that_starts_again_for_each_item(self):
        self.need("rustc")
        program = self.fresh_path("")
        subprocess.run(["rustc", "--edition=2021", "-Awarnings", "-O", "-g", "-o", program,
                        live.SOURCE / "bench/cures/repetition/bracket_depth.rs"], check=True)
        self.assertEqual(self.first_row(program)["cure"], "hoist")

    def test_an_unoptimised_build(self):
        self.check("plain_build.c", "gcc", "-O0")


# The body of a function that is called again and again, and its cure.
BODIES = {
    "new_angles": ("for (int i = 0; i < n; i++) {\n  double a = 3 * x[i];\n  y[i] = sin(a);\n }", None),
    "same_angles": ("for (int k = 0; k < 9; k++)\n  for (int i = 0; i < n; i++)\n"
                    "   y[i] += k * sin(x[i]);", "hoist"),
    "fractional_power": ("for (int i = 0; i < n; i++)\n  y[i] = pow(x[i], 2.37);", None),
    "whole_power": ("for (int i = 0; i < n; i++)\n  y[i] = pow(x[i], 3);", "cheaper-call"),
    "search": ("for (int i = 0; i < n; i++)\n  if (x[i] == y[1]) {\n   y[0] = i;\n   break;\n  }",
               "change-container"),
    "tail": ("struct node *last = nodes;\n while (last->next)\n  last = last->next;\n y[0] = last - nodes;",
             "change-container"),
    "sum_for_each": ("for (int i = 0; i < n; i++)\n  y[i] = x[i] / norm(x) + rand();", "hoist"),
    "sum_of_another": ("for (int i = 0; i < n; i++)\n  y[i] = y[i] / norm(x) + rand();", "hoist"),
    "same_angle_passed": ("for (int i = 0; i < n; i++)\n  y[i] = wave(x[i], n);", "hoist"),
    "new_angle_passed": ("for (int i = 0; i < n; i++)\n  y[i] = wave(n, x[i]);", None),
    "last_slash": ("for (char *at = path; at < strrchr(path, '/'); at++)\n  *at = 'a';", "hoist"),
    "window": ("for (int i = 0; i < n - 99; i++) {\n  double sum = 0;\n  for (int k = 0; k < 99; k++)\n"
               "   sum += x[i + k];\n  y[i] = sum;\n }", "hoist"),
    "digits": ("for (int i = 0; i < n; i++) {\n  int sum = 0;\n  for (int rest = i; rest; rest /= n / 200)\n"
               "   sum += rest;\n  y[i] = sum;\n }", None),
    "peak_for_each": ("for (int i = 0; i < n; i++) {\n  double most = 0;\n  for (int j = 0; j < n; j++)\n"
                      "   if (x[j] > most)\n    most = x[j];\n  y[i] = x[i] / most + rand();\n }", "hoist"),
    "sum_in_helper": ("for (int i = 0; i < n; i++)\n  y[i] = part(x, n, i) + rand();", "hoist"),
    "sum_in_helper_grows": ("for (int i = 0; i < n; i++)\n  y[i] = part(x, i, 0) + rand();", None),
    "pairs": ("for (int i = 0; i < n / 9; i++)\n  for (int j = 0; j < n; j++)\n   if (x[j] == y[i])\n"
              "    path[0]++;", "change-container"),
    "least": ("int best = 0;\n for (int j = 1; j < n; j++)\n  if (x[j] < x[best])\n   best = j;\n"
              " x[best] += 1;", "change-container"),
    "least_kept": ("int best = 0;\n for (int j = 1; j < n; j++)\n  if (x[j] < x[best])\n   best = j;\n"
                   " y[best] += 1;", None),
    "least_left": ("int best = 0;\n for (int j = 1; j < n; j++)\n  if (!path[j] && x[j] < x[best])\n"
                   "   best = j;\n y[best] += 1;", "change-container"),
    "exchange_sort": ("for (int i = 1; i < n / 9; i++)\n  for (int j = i; j > 0; j--)\n   if (x[j] > x[j - 1])\n"
                      "    x[j] = x[j - 1];", "cheaper-call"),
    "box": ("for (int i = 0; i < 20; i++) {\n  double sum = 0;\n  for (int k = 0; k < n / 2; k++)\n"
            "   sum += grid[0][i + k];\n  y[i] = sum;\n }", "hoist"),
    "bit_by_bit": ("unsigned sum = n;\n for (int i = 0; i < n; i++)\n  for (int bit = 0; bit < 8; bit++)\n"
                   "   sum = sum >> 1 ^ (-(sum & 1) & 0xedb88320);\n y[0] = sum;", "hoist"),
    "recursion": ("y[0] = ways(n / 100);", "hoist"),
    "sum_until_done": ("int turns = 0;\n while (norm(x) > 0 && turns++ < 9)\n  rand();", None),
    "sum_of_changing": ("for (int i = 0; i < n; i++)\n  x[i] = 1 + x[i] / norm(x);", None),
}
PROGRAM = """#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
int n = 2000;
double x[2000], y[2000], grid[2][2000];
char path[2000] = {[0 ... 1997] = 'a', '/'};
struct node { struct node *next; } nodes[2001];
__attribute__((noinline)) double norm(const double *v)
{
 double sum = 0;
 for (int i = 0; i < n; i++)
  sum += v[i] * v[i];
 return sum;
}
__attribute__((noinline)) double part(const double *v, int count, int at)
{
 double sum = 1;
 for (int i = 0; i < count; i++)
  sum += v[i];
 return v[at] / sum;
}
__attribute__((noinline)) double wave(double size, double angle)
{
 return size * sin(angle);
}
__attribute__((noinline)) double ways(int steps)
{
 return steps < 2 ? 1 : ways(steps - 1) + ways(steps - 2);
}
%s
int main(int count, char **words)
{
 for (int i = 0; i < n; i++)
  x[i] = 1 + i * 1e-3, nodes[i].next = &nodes[i + 1];
 while (count > 1 && clock() < CLOCKS_PER_SEC / 8)
  for (int i = 0; i < 20; i++) {%s}
}
"""


class Source(live.LiveTest):
    def test_the_source_tells_needed_work_from_needless(self):
        source = self.fresh_path(".c")
        source.write_text(PROGRAM % (
            "".join(f"__attribute__((noinline)) void {name}(void)\n{{\n {body}\n}}\n"
                    for name, (body, _) in BODIES.items()),
            "".join(f'\n   if (*words[1] == {number} + 65) {name}();' for number, name in enumerate(BODIES))))
        program = self.compile(source, "-lm")
        for number, (name, (_, cure)) in enumerate(BODIES.items()):
            with self.subTest(name):
                path, _ = self.record(program, chr(number + 65), options=["--no-probe"])
                rows = json.loads(self.dwell("explain", "--format", "json", path).stdout)["rows"]
                row = max((row for row in rows if row["cause"] != "runnable"), key=lambda row: row["share_pct"])
                self.assertEqual(row.get("cure"), cure, row)


if __name__ == "__main__":
    live.main()
