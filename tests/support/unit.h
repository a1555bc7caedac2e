/* cmocka, with the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* A skip gives its reason, and a run ends with the lines that scripts/test adds up. The status of
 * a run in which every test was skipped is 77. */
#undef skip
#undef cmocka_run_group_tests
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    run_suite(tests, sizeof(tests) / sizeof *(tests), setup, teardown)
int run_suite(const struct CMUnitTest *tests, size_t count, CMFixtureFunction setup,
              CMFixtureFunction teardown);
void skip_because(const char *format, ...) __attribute__((format(printf, 1, 2), noreturn));

/* Both free the error. */
void assert_success(struct error *error);
void assert_failure(struct error *error, const char *part_of_message);

/* A path in a folder that is removed when the test program ends. The caller frees it. */
char *scratch_path(const char *name);
