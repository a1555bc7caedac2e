#include "base/memory.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#ifndef __wasm__
#include <malloc.h>
#include <sys/mman.h>
#endif

static int failure_status = 2;

void memory_set_failure_status(int status)
{
    failure_status = status;
}

static void *checked(void *block)
{
    if (block)
        return block;
    fputs("dwell: out of memory\n", stderr);
    _exit(failure_status);
}

/* Page faults would take a quarter of the time to read a long recording. */
static void *in_huge_pages(void *block, size_t size)
{
#ifndef __wasm__
    if (size >= 4 << 20) {
        /* All of its mapping: one that advice has split cannot grow without a copy. */
        size_t lead = (uintptr_t)block % (size_t)getpagesize();
        madvise((char *)block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
    }
#endif
    (void)size;
    return block;
}

void *xmalloc(size_t size)
{
    return in_huge_pages(checked(malloc(GREATER(size, 1))), size);
}

void *xcalloc(size_t count, size_t size)
{
    return in_huge_pages(checked(calloc(GREATER(count, 1), GREATER(size, 1))), count * size);
}

void *xrealloc(void *block, size_t count, size_t size)
{
    return in_huge_pages(checked(reallocarray(block, GREATER(count, 1), GREATER(size, 1))),
                         count * size);
}

void *xmemdup(const void *block, size_t size)
{
    void *copy = xmalloc(size);
    return size ? memcpy(copy, block, size) : copy;
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length));
}

char *xformat(const char *format, ...)
{
    va_list arguments;
    char *text;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void auto_free(void *pointer_to_pointer)
{
    void *block;
    memcpy(&block, pointer_to_pointer, sizeof block);
    free(block);
}

void auto_close(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

void auto_fclose(FILE **file)
{
    if (*file)
        fclose(*file);
}
