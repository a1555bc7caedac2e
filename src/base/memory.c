#include "base/memory.h"

#include <stdarg.h>
#include <string.h>
#include <unistd.h>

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

void *xmalloc(size_t size)
{
    return checked(malloc(GREATER(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(GREATER(count, 1), GREATER(size, 1)));
}

void *xrealloc(void *block, size_t count, size_t size)
{
    return checked(reallocarray(block, GREATER(count, 1), GREATER(size, 1)));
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
