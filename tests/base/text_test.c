/* Reading lines, and making any bytes fit for a terminal or a shell. */
#include "base/random.h"
#include "base/system/file.h"
#include "base/text/glyph.h"
#include "base/text/lines.h"
#include "base/text/shell_words.h"
#include "base/text/text_fit.h"
#include "base/vector.h"
#include "support/unit.h"

/* Frees the text. */
static void assert_text(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

static char *random_text(struct random *random)
{
    static const char *const pieces[] = {
        "a", "::", "<", ">",  "(",    ")", " ",  "'",      "\"",   "\\",   "$x",
        "*", "~",  "#", "\n", "\033", "é", "漢", "\u0301", "\xff", "\xe6", "operator<"};
    struct buffer text = {0};
    for (uint64_t left = random_below(random, 16); left; left--)
        buffer_append_text(&text, pieces[random_below(random, LENGTH(pieces))]);
    return buffer_take_text(&text);
}

TEST(lines_read_alike_however_a_file_was_saved)
{
    static const char *const files[] = {"a\n\nb\n", "a\n\nb", "a\r\n\r\nb\r\n", "a\r\rb\r",
                                        "\ufeffa\r\n\nb"};
    for (size_t i = 0; i < LENGTH(files); i++) {
        AUTO(lines_free) struct lines lines = lines_over(files[i], strlen(files[i]));
        assert_string_equal(lines_next(&lines), "a");
        assert_string_equal(lines_next(&lines), "");
        assert_string_equal(lines_next(&lines), "b");
        assert_null(lines_next(&lines));
        assert_int_equal(lines.number, 3);
    }
}

TEST(the_ends_of_a_text)
{
    assert_string_equal(text_trim((char[]){" \ta b\r\n"}), "a b");
    assert_string_equal(text_trim((char[]){"  "}), "");
    assert_true(text_starts_with("libz.so", "lib") && text_ends_with("libz.so", ".so"));
    assert_false(text_starts_with("li", "lib") || text_ends_with("so", ".so"));
}

TEST(a_glyph_has_a_size_and_a_width)
{
    struct glyph wide = glyph_at("漢字");
    assert_true(wide.code == 0x6f22 && wide.size == 3 && wide.columns == 2 && wide.is_printable);
    assert_int_equal(text_width("e\u0301漢\xff"), 4);
}

TEST(what_is_not_utf8_is_replaced_byte_by_byte)
{
    assert_text(text_as_utf8("é\xe6\xbc"), "é\ufffd\ufffd");
    assert_text(text_as_utf8("\xc0\x80"), "\ufffd\ufffd");           /* overlong */
    assert_text(text_as_utf8("\xed\xa0\x80"), "\ufffd\ufffd\ufffd"); /* a surrogate */
}

TEST(controls_do_not_reach_a_terminal)
{
    assert_text(text_without_controls("\033[2J\t\n\x7f\xc2\x9bé", '?', "\t"), "?[2J\t???é");
    const char right_to_left[] = {'\xe2', '\x80', '\xae', 0};
    assert_text(text_without_controls(right_to_left, '?', ""), "?");
}

TEST(each_kind_of_text_loses_its_least_useful_part)
{
    assert_text(text_fit("abcdefgh", 5), "abcd…");
    assert_text(text_fit_path("/usr/src/main.c", 8), "…/main.c");
    assert_text(text_fit_name("map<string, vector<int>>::find", 16), "map<…>::find");
}

TEST(a_fitted_text_fits_and_is_changed_only_if_it_did_not)
{
    char *(*const fitters[])(const char *, size_t) = {text_fit, text_fit_name, text_fit_path};
    struct random random = {4};
    for (size_t i = 0; i < 6000; i++) {
        AUTO_FREE char *text = random_text(&random);
        size_t width = random_below(&random, 20);
        AUTO_FREE char *fitted = fitters[i % LENGTH(fitters)](text, width);
        assert_true(text_width(fitted) <= width);
        if (text_width(text) <= width)
            assert_string_equal(fitted, text);
    }
}

TEST(a_shell_reads_the_same_words_back)
{
    assert_text(shell_words_join((char *[]){"cc", "-O2", "a b", NULL}), "cc -O2 'a b'");
    struct random random = {5};
    AUTO(strings_free) struct strings command = {0};
    AUTO(buffer_free) struct buffer expected = {0};
    vector_push(&command, xstrdup("printf"));
    vector_push(&command, xstrdup("[%s]"));
    for (int i = 0; i < 500; i++) {
        vector_push(&command, random_text(&random));
        buffer_printf(&expected, "[%s]", *vector_last(&command));
    }
    vector_push(&command, NULL);
    AUTO_FREE char *line = shell_words_join(command.items);
    FILE *shell = popen(line, "r");
    AUTO(buffer_free) struct buffer printed = {0};
    assert_success(file_read_descriptor(fileno(shell), SIZE_MAX, &printed));
    assert_int_equal(pclose(shell), 0);
    assert_string_equal(buffer_text(&printed), buffer_text(&expected));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_read_alike_however_a_file_was_saved),
        cmocka_unit_test(the_ends_of_a_text),
        cmocka_unit_test(a_glyph_has_a_size_and_a_width),
        cmocka_unit_test(what_is_not_utf8_is_replaced_byte_by_byte),
        cmocka_unit_test(controls_do_not_reach_a_terminal),
        cmocka_unit_test(each_kind_of_text_loses_its_least_useful_part),
        cmocka_unit_test(a_fitted_text_fits_and_is_changed_only_if_it_did_not),
        cmocka_unit_test(a_shell_reads_the_same_words_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
