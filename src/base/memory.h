/* Allocation that cannot fail, and variables that release themselves at the end of their scope. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, at + 1)))
#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* libiberty has functions of the same names, some with other arguments, and must keep its own. */
#define ALLOCATOR(name) __asm__("dwell_" #name) __attribute__((returns_nonnull))

/* These end the process with a message when memory runs out. */
void *xmalloc(size_t size) ALLOCATOR(xmalloc);
void *xcalloc(size_t count, size_t size) ALLOCATOR(xcalloc);
void *xrealloc(void *block, size_t count, size_t size) ALLOCATOR(xrealloc);
void *xmemdup(const void *block, size_t size) ALLOCATOR(xmemdup);
char *xstrdup(const char *text) ALLOCATOR(xstrdup);
char *xstrndup(const char *text, size_t length) ALLOCATOR(xstrndup);
char *xformat(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* The exit status for running out of memory, which depends on the command. */
void memory_set_failure_status(int status);

/* AUTO(release) struct thing thing = {0}; calls release(&thing) when the scope ends. */
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(auto_free)
#define AUTO_CLOSE AUTO(auto_close)
#define AUTO_FCLOSE AUTO(auto_fclose)

void auto_free(void *pointer_to_pointer);
void auto_close(const int *descriptor);
void auto_fclose(FILE **file);

/* Hands a pointer on, so that its scope no longer releases it. */
#define TAKE(pointer)                                                                              \
    __extension__({                                                                                \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })
