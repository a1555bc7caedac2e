#include "process/source_files.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "base/text/lines.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum {
    LARGEST_SOURCE = 64 << 20
};

/* Opens the folder that holds the file, step by step. */
static int open_folder(const char *path, bool *is_public)
{
    AUTO_FREE char *steps = xstrndup(path, (size_t)(path_base(path) - path));
    int folder = open(*path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);
    *is_public = *path == '/';
    for (char *rest = steps, *step; folder >= 0 && (step = strsep(&rest, "/"));) {
        AUTO_CLOSE int outer = folder;
        folder = openat(outer, *step ? step : ".", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        struct stat status;
        *is_public &= folder >= 0 && fstat(folder, &status) == 0 && (status.st_mode & S_IXOTH);
    }
    return folder;
}

struct error *source_contents_read(const char *path, struct source_contents *contents)
{
    struct stat status;
    AUTO_CLOSE int folder = open_folder(path, &contents->is_public);
    if (folder < 0 || fstatat(folder, path_base(path), &status, AT_SYMLINK_NOFOLLOW) != 0)
        return error_errno("cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return error_new("%s is no regular file", path);
    AUTO_CLOSE int file =
        openat(folder, path_base(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0 || fstat(file, &status) != 0)
        return error_errno("cannot open %s", path);
    AUTO(buffer_free) struct buffer bytes = {0};
    TRY(error_wrap(file_read_descriptor(file, LARGEST_SOURCE, &bytes), "%s", path));

    contents->checksum = (uint32_t)crc32_z(0, bytes.data, bytes.size);
    contents->modified_ns = timespec_ns(status.st_mtim);
    contents->owner = status.st_uid;
    contents->is_public &= (status.st_mode & S_IROTH) != 0;
    AUTO(lines_free) struct lines lines = lines_over(bytes.data, bytes.size);
    for (const char *line; (line = lines_next(&lines));)
        vector_push(&contents->lines, xstrdup(line));
    return NULL;
}

void source_contents_free(struct source_contents *contents)
{
    strings_free(&contents->lines);
}
