/* cmocka, with the headers that it needs before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Both free the error. */
void assert_success(struct error *error);
void assert_failure(struct error *error, const char *part_of_message);

/* A path in a folder that is removed when the test program ends. The caller frees it. */
char *scratch_path(const char *name);
