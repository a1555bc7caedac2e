/* printf is not safe in a signal handler. */
#include "internal.h"

#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

bool text_append(char *text, size_t size, const char *more)
{
    size_t used = strlen(text), length = strnlen(more, size - used - 1);
    memcpy(text + used, more, length);
    text[used + length] = '\0';
    return more[length] == '\0';
}

bool text_append_number(char *text, size_t size, uint64_t number)
{
    char digits[24] = "", *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return text_append(text, size, first);
}

bool text_append_absolute(char *text, size_t size, const char *path)
{
    size_t used = strlen(text);
    if (path[0] != '/' && syscall(SYS_getcwd, text + used, size - used) > 0)
        text_append(text, size, "/");
    return text_append(text, size, path);
}

void complain(const char *what, const char *detail)
{
    const char *words[] = {"dwell: libprofiler: ", what, detail, "\n"};
    struct iovec parts[sizeof words / sizeof *words];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        parts[i] = (struct iovec){(void *)words[i], strlen(words[i])};
    syscall(SYS_writev, STDERR_FILENO, parts, sizeof parts / sizeof *parts);
}
