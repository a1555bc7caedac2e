#include "support/unit.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

enum {
    NOTHING_RAN = 77
};

static int skipped;

void skip_because(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("Skipped %s: ", program_invocation_short_name);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
    skipped++;
    _skip(__FILE__, __LINE__);
    abort();
}

int run_suite(const struct CMUnitTest *tests, size_t count, CMFixtureFunction setup,
              CMFixtureFunction teardown)
{
    int failed = _cmocka_run_group_tests("tests", tests, count, setup, teardown);
    int passed = (int)count - failed - skipped;
    printf("Cases: %d passed, %d failed, %d skipped\n", passed, failed, skipped);
    return failed ? 1 : passed ? 0 : NOTHING_RAN;
}

void assert_success(struct error *error)
{
    if (error)
        fail_msg("unexpected error: %s", error->message);
}

void assert_failure(struct error *error, const char *part_of_message)
{
    if (!error || !strstr(error->message, part_of_message))
        fail_msg("expected an error with \"%s\", got: %s", part_of_message,
                 error ? error->message : "success");
    error_free(error);
}

static char scratch[] = "/tmp/dwell-test-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *scratch_path(const char *name)
{
    static bool made;
    if (!made) {
        assert_non_null(mkdtemp(scratch));
        atexit(remove_scratch);
        made = true;
    }
    return xformat("%s/%s", scratch, name);
}
