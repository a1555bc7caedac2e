/* Loads a shared library on first use, so that it does not slow the start of other commands.
 *
 *     #define CURL_FUNCTIONS(each) each(curl_easy_init) each(curl_easy_perform)
 *     LAZY_LIBRARY(curl, SONAME_CURL, CURL_FUNCTIONS)
 *
 * defines curl_load(), after whose success curl.curl_easy_init() can be called. */
#pragma once

#include "base/error.h"
#include "sonames.h"

struct library_function {
    const char *name;
    void *pointer; /* where its address goes */
};

MUST_USE struct error *library_load(const char *soname, const struct library_function *functions,
                                    size_t count);
/* For a stand-in to return: see dwell_use_optional() in cmake/Folders.cmake. */
MUST_USE struct error *library_left_out(const char *name);

#define LIBRARY_MEMBER(function) __typeof__(function) *function;
#define LIBRARY_ENTRY(function) {#function, &loaded->function},
#define LAZY_LIBRARY(name, soname, functions)                                                      \
    static struct name##_functions {                                                               \
        functions(LIBRARY_MEMBER)                                                                  \
    } name;                                                                                        \
    static MUST_USE struct error *name##_load(void)                                                \
    {                                                                                              \
        struct name##_functions *loaded = &name;                                                   \
        const struct library_function wanted[] = {functions(LIBRARY_ENTRY)};                       \
        return library_load(soname, wanted, LENGTH(wanted));                                       \
    }
