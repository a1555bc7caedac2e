/* Errors are values that carry a sentence for the user. NULL means success. */
#pragma once

#include "base/memory.h"

struct error {
    int code; /* errno, or 0 */
    char *message;
};

#define NEW_ERROR MUST_USE __attribute__((returns_nonnull))

struct error *error_new(const char *format, ...) PRINTF_LIKE(1) NEW_ERROR;
/* Appends ": " and the text of errno. */
struct error *error_errno(const char *format, ...) PRINTF_LIKE(1) NEW_ERROR;
/* Puts "context: " before the message. Passes NULL through. */
struct error *error_wrap(struct error *error, const char *format, ...) PRINTF_LIKE(2) MUST_USE;
void error_free(struct error *error);
/* Prints "dwell: message" to standard error, frees the error and returns `status`. */
int error_report(struct error *error, int status);

void auto_error(struct error **error);
#define AUTO_ERROR AUTO(auto_error)

/* Returns from the calling function when `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        struct error *failure_ = (call);                                                           \
        if (failure_)                                                                              \
            return failure_;                                                                       \
    } while (0)
