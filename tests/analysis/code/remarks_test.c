/* Compilers' remarks, and the loops of the machine code that they are about. */
#include "support/unit.h"

#include "analysis/causes/evidence/scalar_loops.h"
#include "base/buffer.h"

static void assert_said(const char *log, struct loop_info loop, const char *expected)
{
    AUTO(remarks_free) struct remarks remarks = {0};
    remarks_parse(log, strlen(log), &remarks);
    AUTO(strings_free) struct strings said = {0};
    remarks_on_loop(&remarks, &loop, &said);
    AUTO(buffer_free) struct buffer all = {0};
    vector_for_each (text, &said)
        buffer_printf(&all, "%s|", *text);
    assert_string_equal(buffer_text(&all), expected);
}

#define LOOP(path, at, first, last, ...)                                                           \
    ((struct loop_info){                                                                           \
        .file = path, .line = at, .first_line = first, .last_line = last, __VA_ARGS__})

TEST(a_reason_stays_with_its_loop)
{
    static const char log[] =
        "\xef\xbb\xbfsrc/a.c:5:3: optimized: loop vectorized using 32 byte vectors\r\n"
        "\r\n"
        "a.c:7:1: optimized:  Inlining f/1 into g/2.\n"
        "a.c:9:3: missed: couldn't vectorize loop\n"
        "a.c:10:9: missed: not vectorized: control flow in loop.\n"
        "b.c:4:9: remark: loop not vectorized: cannot reorder [-Rpass-analysis=loop-vectorize]\n"
        "    for (;;) /* a loop: remark: */\n"
        "b.c:3:5: remark: loop not vectorized [-Rpass-missed=loop-vectorize]\n"
        "note: src/c.rs:2:16 loop-vectorize (analysis): loop not vectorized: a call\n"
        "note: /rustc/0a/library/c.rs:8:1 loop-vectorize (analysis): loop not vectorized: no\n";
    assert_said(log, LOOP("/src/a.c", 5, 5, 6, .vector_bits = 256),
                "loop vectorized using 32 byte vectors|");
    assert_said(log, LOOP("a.c", 7, 7, 7), "");
    assert_said(log, LOOP("a.c", 9, 9, 11), "not vectorized: control flow in loop.|");
    assert_said(log, LOOP("b.c", 3, 3, 4), "loop not vectorized: cannot reorder|");
    assert_said(log, LOOP("c.rs", 1, 1, 3), "loop not vectorized: a call|");
    assert_said(log, LOOP("c.rs", 8, 8, 9), "");
}

TEST(of_several_copies_of_a_loop_only_the_one_that_ran_is_reported)
{
    static const char log[] = "j.f90:20:59: missed: couldn't vectorize loop\n"
                              "j.f90:20:59: missed: not vectorized: complicated access pattern.\n"
                              "j.f90:19:11: optimized: loop vectorized using 32 byte vectors\n"
                              "j.f90:19:11: optimized: loop vectorized using 16 byte vectors\n";
    assert_said(log, LOOP("j.f90", 20, 20, 20, .vector_bits = 256),
                "loop vectorized using 32 byte vectors|");
    assert_said(log, LOOP("j.f90", 20, 19, 20), "not vectorized: complicated access pattern.|");
    assert_said(log, LOOP("j.f90", 19, 19, 19),
                "loop vectorized, but it is the scalar copy that runs|");
    assert_said(log, LOOP("j.f90", 18, 18, 21, .has_inner_loops = true), "");
}

static void assert_command(const char *producer, const char *source, const char *expected)
{
    AUTO_FREE char *command = remarks_command(producer, source);
    assert_string_equal(command ? command : "none", expected);
}

TEST(the_command_is_that_of_the_compiler_that_was_used)
{
    assert_command(
        "GNU Fortran2008 12.2.0 -mtune=generic -march=x86-64 -g -O2 -fopenmp", "j.f90",
        "gfortran -O2 -fopenmp $CPPFLAGS -fopt-info-vec-optimized-missed -S -o /dev/null "
        "j.f90 2>remarks.txt");
    assert_command(
        "GNU C++17 13.1.0 -march=znver3 -mavx2 -O3 -flto", "it's; a.cpp",
        "g++ -march=znver3 -O3 $CPPFLAGS -fopt-info-vec-optimized-missed -S -o /dev/null "
        "'it'\\''s; a.cpp' 2>remarks.txt");
    assert_command("Debian clang version 14.0.6", "a.c",
                   "clang -O2 $CFLAGS -Rpass=loop-vec -Rpass-missed=loop-vec "
                   "-Rpass-analysis=loop-vec -S -o /dev/null a.c 2>remarks.txt");
    assert_command("clang LLVM (rustc version 1.80.0)", "a.rs/@/a.0",
                   "RUSTFLAGS='-g -C codegen-units=1 -C remark=loop-vectorize' "
                   "cargo build --release 2>remarks.txt");
    assert_command("Go cmd/compile go1.19", "main", "none");
}

TEST(a_vectoriser_that_is_off_needs_no_remarks)
{
    static const char *const cases[][2] = {
        {"GNU C17 11.4.0 -g -O2", "GCC 11 does not vectorise at -O2"},
        {"GNU Fortran2008 12.2.0 -O3 -O1 -g", "GCC 12 does not vectorise at -O1"},
        {"GNU C++17 12.2.0 -O2", "on"},
        {"GNU C17 9.1.0 -O2 -ftree-vectorize", "on"},
        {"GNU C17 9.1.0", "on"},
        {"", "on"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        AUTO_FREE char *off = vectoriser_off_at(cases[i][0]);
        assert_string_equal(off ? off : "on", cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reason_stays_with_its_loop),
        cmocka_unit_test(of_several_copies_of_a_loop_only_the_one_that_ran_is_reported),
        cmocka_unit_test(the_command_is_that_of_the_compiler_that_was_used),
        cmocka_unit_test(a_vectoriser_that_is_off_needs_no_remarks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
