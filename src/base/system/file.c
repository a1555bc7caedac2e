#include "base/system/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_STEP = 16384,
    LONGEST_KERNEL_FILE = 256 << 20
};

struct error *file_read_descriptor(int descriptor, size_t limit, struct buffer *contents)
{
    struct stat status;
    size_t expected =
        fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    for (size_t total = 0; expected <= limit && total <= limit;) {
        size_t step = READ_STEP + (expected > total ? expected - total : 0);
        ssize_t got = read(descriptor, buffer_reserve(contents, step), step);
        if (got == 0)
            return NULL;
        if (got < 0 && errno != EINTR)
            return error_errno("cannot read");
        if (got > 0) {
            contents->size += (size_t)got;
            total += (size_t)got;
        }
    }
    return error_new("larger than the limit of %zu bytes", limit);
}

struct error *file_read(const char *path, size_t limit, struct buffer *contents)
{
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_errno("cannot open %s", path);
    return error_wrap(file_read_descriptor(descriptor, limit, contents), "%s", path);
}

char *file_read_text(const char *path_format, ...)
{
    AUTO(buffer_free) struct buffer path = {0};
    AUTO(buffer_free) struct buffer contents = {0};
    va_list arguments;
    va_start(arguments, path_format);
    buffer_vprintf(&path, path_format, arguments);
    va_end(arguments);

    AUTO_ERROR struct error *error = file_read(buffer_text(&path), LONGEST_KERNEL_FILE, &contents);
    if (error)
        return NULL;
    if (contents.size && contents.data[contents.size - 1] == '\n')
        contents.size--;
    return buffer_take_text(&contents);
}

long file_read_number(const char *path, long fallback)
{
    AUTO_FREE char *text = file_read_text("%s", path);
    if (!text)
        return fallback;
    char *end;
    long value = strtol(text, &end, 10);
    return end == text ? fallback : value;
}

bool file_write_all(int descriptor, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0)
            done += (size_t)written;
    }
    return true;
}

bool file_is_same(const char *path, const char *other_path)
{
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
