/* Whole files, and the errors that tell why one could not be read. */
#include "base/system/file.h"
#include "base/system/search_path.h"
#include "support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *write_file(const char *name, const void *data, size_t size)
{
    char *path = scratch_path(name);
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_true(file_write_all(file, data, size));
    return path;
}

TEST(a_file_is_read_whole_up_to_the_limit)
{
    static uint8_t data[40000];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = i % 251;
    AUTO_FREE char *path = write_file("data", data, sizeof data);
    AUTO(buffer_free) struct buffer contents = {0};
    assert_success(file_read(path, sizeof data, &contents));
    assert_int_equal(contents.size, sizeof data);
    assert_memory_equal(contents.data, data, sizeof data);
    assert_failure(file_read(path, sizeof data - 1, &contents), "limit of 39999 bytes");
    assert_failure(file_read("/dev/zero", sizeof data, &contents), "/dev/zero: larger than");
}

TEST(a_failed_write_is_told)
{
    AUTO_CLOSE int full = open("/dev/full", O_WRONLY);
    assert_false(file_write_all(full, "x", 1));
    assert_int_equal(errno, ENOSPC);
}

TEST(a_setting_is_read_as_text_or_as_a_number)
{
    AUTO_FREE char *number = write_file("number", "-1\n", 3);
    AUTO_FREE char *word = write_file("word", "max\n", 4);
    AUTO_FREE char *text = file_read_text("%s", word);
    assert_string_equal(text, "max");
    assert_int_equal(file_read_number(number, 7), -1);
    assert_int_equal(file_read_number(word, 7), 7);
    assert_int_equal(file_read_number("", 7), 7);
}

TEST(a_link_is_the_same_file_and_a_copy_is_not)
{
    AUTO_FREE char *path = write_file("original", "x", 1);
    AUTO_FREE char *copy = write_file("copy", "x", 1);
    AUTO_FREE char *link = scratch_path("link");
    assert_false(file_is_same(link, link));
    assert_int_equal(symlink(path, link), 0);
    assert_true(file_is_same(path, link));
    assert_false(file_is_same(path, copy));
    assert_string_equal(path_base(link), "link");
}

static struct error *read_twice(const char *path, int *reads)
{
    AUTO(buffer_free) struct buffer contents = {0};
    for (*reads = 0; *reads < 2; ++*reads)
        TRY(file_read(path, 1, &contents));
    return NULL;
}

TEST(an_error_ends_the_work_and_keeps_its_cause_when_wrapped)
{
    int reads;
    assert_success(error_wrap(read_twice("/dev/null", &reads), "unused"));
    assert_int_equal(reads, 2);
    AUTO_ERROR struct error *error = error_wrap(read_twice("/dev/null/%s", &reads), "run %d", 3);
    assert_int_equal(reads, 0);
    assert_int_equal(error->code, ENOTDIR);
    assert_string_equal(error->message, "run 3: cannot open /dev/null/%s: Not a directory");
}

TEST(a_command_is_the_first_file_of_its_name_that_can_run)
{
    AUTO_FREE char *program = write_file("tool", "", 0), *here = scratch_path(".");
    AUTO_FREE char *decoys = scratch_path("decoys"), *folder = scratch_path("decoys/tool");
    AUTO_FREE char *path = xformat("/absent:%s:%s", decoys, here);
    assert_int_equal(mkdir(decoys, 0700) | mkdir(folder, 0700) | setenv("PATH", path, true), 0);
    assert_null(search_path_find("tool"));
    assert_int_equal(chmod(program, 0700), 0);
    AUTO_FREE char *found = search_path_find("tool"), *named = search_path_find(program);
    assert_true(found && file_is_same(found, program));
    assert_string_equal(named, program);
    assert_int_equal(rmdir(folder) | rmdir(decoys) | unsetenv("PATH"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_read_whole_up_to_the_limit),
        cmocka_unit_test(a_failed_write_is_told),
        cmocka_unit_test(a_command_is_the_first_file_of_its_name_that_can_run),
        cmocka_unit_test(a_setting_is_read_as_text_or_as_a_number),
        cmocka_unit_test(a_link_is_the_same_file_and_a_copy_is_not),
        cmocka_unit_test(an_error_ends_the_work_and_keeps_its_cause_when_wrapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
