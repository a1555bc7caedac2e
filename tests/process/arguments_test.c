#include "support/unit.h"

#include "process/events/arguments.h"
#include "store/profile/commands.h"

#include <elf.h>
#include <unistd.h>

enum {
    BASE = 0x7000
};

/* As the kernel leaves it, below two frames' worth of other words. */
struct first_stack {
    uint64_t frames[4], count, arguments[4], environment[2], auxiliary[6];
    char texts[32];
};

static struct first_stack first_stack(void)
{
    const uint64_t texts = BASE + offsetof(struct first_stack, texts);
    return (struct first_stack){{1, texts + 3, 0, 7},
                                3,
                                {texts, texts + 7, texts + 3, 0}, /* as getopt() reorders them */
                                {texts + 10, 0},
                                {AT_HWCAP, 5, AT_PAGESZ, (uint64_t)getpagesize(), AT_NULL, 0},
                                "cc\0a.c\0-c\0KEY=secret"};
}

static bool find(const struct first_stack *stack, size_t size, struct memory_copy *words)
{
    return arguments_find_in_stack(&(struct memory_copy){BASE, size, (const uint8_t *)stack}, 8,
                                   words);
}

TEST(a_stack_shows_the_arguments_and_nothing_of_the_environment)
{
    struct first_stack stack = first_stack();
    struct memory_copy words;
    assert_true(find(&stack, sizeof stack, &words));
    assert_int_equal(words.size, 9);
    assert_memory_equal(words.bytes, "cc\0a.c\0-c", 9);
}

TEST(words_that_are_cut_off_or_rewritten_are_not_taken)
{
    struct first_stack stack = first_stack();
    struct memory_copy words;
    for (size_t size = 0; size < offsetof(struct first_stack, texts) + 10; size++)
        assert_false(find(&stack, size, &words));
    stack.texts[2] = ' ';
    assert_false(find(&stack, sizeof stack, &words));
}

static void add_process(struct store *store, const char *name, const char *line)
{
    AUTO_FREE char *words = xstrdup(line);
    for (char *at = words; (at = strchr(at, '|'));)
        *at++ = '\0';
    process_add(store,
                &(struct process){.run = 1,
                                  .name = text_intern(store, name),
                                  .arguments = text_intern_bytes(store, words, strlen(line))});
}

TEST(a_label_holds_what_tells_a_process_from_its_namesakes)
{
    static const char *const cases[][3] = {
        {"cc1plus", "cc1plus|-MF|p.d|src/parser.cpp|-o|/tmp/ccAb12Cd.s", "cc1plus parser.cpp"},
        {"cc1plus", "cc1plus|-MF|l.d|src/lexer.cpp|-o|/tmp/ccXy34Zw.s", "cc1plus lexer.cpp"},
        {"as", "as|--64|-o|parser.o|/tmp/ccAb12Cd.s", "as parser.o"},
        {"rustc", "rustc|--crate-name|serde|src/lib.rs", "rustc serde"},
        {"rustc", "rustc|--crate-name|rand|src/lib.rs", "rustc rand"},
        {"nginx", "nginx: master process nginx", "nginx master"},
        {"nginx", "nginx: worker process", "nginx worker"},
        {"sh", "sh|-c|cat a.txt; cat b.txt", "sh"},
        {"psql", "psql|postgres://me:word@db/x.y|--password=a.b", "psql"},
    };
    AUTO(auto_store) struct store *store = store_new();
    run_add(store, &(struct run){0});
    for (size_t i = 0; i < LENGTH(cases); i++)
        add_process(store, cases[i][0], cases[i][1]);
    label_processes(store);
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(process_label(store, (process_id)i + 1), cases[i][2]);
}

TEST(withholding_leaves_only_the_program)
{
    static const char *const cases[][4] = {
        {"'./my app' --key 1", "", "'./my app'", ""},
        {"redis-server (process 7)", "", "redis-server (process 7)", ""},
        {"/bin/sh -c 'KEY=\"a b\" ./app 2'", "KEY=\"a b\" ./app 2", "/bin/sh", "./app (1)"},
    };
    AUTO(auto_store) struct store *store = store_new();
    for (size_t i = 0; i < LENGTH(cases); i++)
        run_add(store, &(struct run){.command = text_intern(store, cases[i][0]),
                                     .label = text_intern(store, cases[i][1])});
    store_withhold_arguments(store);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct run *run = run_at(store, (run_id)i + 1);
        assert_string_equal(text_at(store, run->command), cases[i][2]);
        assert_string_equal(text_at(store, run->label), cases[i][3]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stack_shows_the_arguments_and_nothing_of_the_environment),
        cmocka_unit_test(words_that_are_cut_off_or_rewritten_are_not_taken),
        cmocka_unit_test(a_label_holds_what_tells_a_process_from_its_namesakes),
        cmocka_unit_test(withholding_leaves_only_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
