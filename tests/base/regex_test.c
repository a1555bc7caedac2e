#include "support/unit.h"

#include "base/buffer.h"
#include "base/random.h"
#include "base/text/regex.h"

#include <locale.h>
#include <regex.h>
#include <string.h>

static void draw(struct random *random, const char *const *parts, size_t count, struct buffer *text)
{
    text->size = 0;
    for (uint64_t left = random_below(random, 8); left; left--)
        buffer_append_text(text, parts[random_below(random, count)]);
}

/* The C library misjudges anchors inside a repeated group. */
static bool has_repeated_anchor(const char *text)
{
    return strpbrk(text, "^$\\") && strchr(text, '(') && strpbrk(text, "*+{");
}

TEST(expressions_mean_what_they_mean_to_the_c_library)
{
    static const char *const parts[] = {"a",
                                        "b",
                                        "a",
                                        "b",
                                        "_",
                                        " ",
                                        ".",
                                        "(",
                                        "(",
                                        ")",
                                        ")",
                                        "|",
                                        "*",
                                        "+",
                                        "?",
                                        "^",
                                        "$",
                                        "\\b",
                                        "\\<",
                                        "\\>",
                                        "\\w",
                                        "\\S",
                                        "\\.",
                                        "{2}",
                                        "{,2}",
                                        "{1,}",
                                        "{",
                                        "[",
                                        "]",
                                        "é",
                                        "\\(",
                                        "()",
                                        "[^a]",
                                        "[]a]",
                                        "[a-c]",
                                        "[a-]",
                                        "[[:alpha:]_]",
                                        "[[.a.]]"};
    static const char *const letters[] = {"a", "a", "b", "b", "_", " ", ".", "(", "]", "-", "é"};
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    struct random random = {1};
    AUTO(buffer_free) struct buffer text = {0}, name = {0};
    for (int round = 0; round < 20000; round++) {
        draw(&random, parts, LENGTH(parts), &text);
        if (has_repeated_anchor(buffer_text(&text)))
            continue;
        regex_t theirs;
        AUTO(regex_free) struct regex ours;
        bool is_valid = regcomp(&theirs, buffer_text(&text), REG_EXTENDED | REG_NOSUB) == 0;
        if (is_valid != !regex_compile(&ours, buffer_text(&text)))
            fail_msg("'%s' is %s", buffer_text(&text), is_valid ? "refused" : "taken");
        for (int tries = 0; is_valid && tries < 10; tries++) {
            draw(&random, letters, LENGTH(letters), &name);
            if (regex_search(&ours, buffer_text(&name)) !=
                (regexec(&theirs, buffer_text(&name), 0, NULL, 0) == 0))
                fail_msg("'%s' on '%s'", buffer_text(&text), buffer_text(&name));
        }
        if (is_valid)
            regfree(&theirs);
    }
}

static char *repeated(const char *part, int count, const char *end)
{
    struct buffer text = {0};
    while (count--)
        buffer_append_text(&text, part);
    buffer_append_text(&text, end);
    return buffer_take_text(&text);
}

TEST(expressions_with_very_many_paths_are_answered)
{
    static const char *const parts[] = {"\\b", "(^|$|)", "(a*)*", "(a|aa)+",
                                        "a?",  "(|)*",   ".{0,9}"};
    AUTO_FREE char *without = repeated("a", 2000, ""), *with = repeated("a", 2000, " z");
    for (size_t i = 0; i < LENGTH(parts); i++) {
        AUTO_FREE char *text = repeated(parts[i], 200, " ?z");
        AUTO(regex_free) struct regex regex;
        assert_null(regex_compile(&regex, text));
        assert_false(regex_search(&regex, without));
        assert_true(regex_search(&regex, with));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_mean_what_they_mean_to_the_c_library),
        cmocka_unit_test(expressions_with_very_many_paths_are_answered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
