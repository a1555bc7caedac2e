#include "format/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *output_file_create(struct output_file *file, const char *path)
{
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    AUTO_FREE char *temporary = NULL;
    int descriptor;
    if (exists && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) {
        /* Such as /dev/null, which must never be renamed. */
        if (S_ISFIFO(status.st_mode) && status.st_uid != geteuid())
            return error_new("cannot write %s: it is another user's pipe", path);
        if (S_ISBLK(status.st_mode))
            return error_new("cannot write %s: it is a block device", path);
        descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY);
        struct stat opened;
        if (descriptor >= 0 && (fstat(descriptor, &opened) || opened.st_ino != status.st_ino)) {
            close(descriptor);
            return error_new("cannot write %s: it was replaced meanwhile", path);
        }
    } else {
        temporary = xformat("%s.XXXXXX", path);
        descriptor = mkostemp(temporary, O_CLOEXEC);
    }
    if (descriptor < 0)
        return error_errno("cannot write %s", path);
    *file = (struct output_file){descriptor, xstrdup(path), TAKE(temporary)};
    return NULL;
}

struct error *output_file_publish(struct output_file *file, bool keep_old)
{
    AUTO_FREE char *temporary = TAKE(file->temporary);
    if (!temporary)
        return NULL;
    AUTO_FREE char *old = xformat("%s.old", file->path);
    if ((keep_old && rename(file->path, old) && errno != ENOENT) || rename(temporary, file->path))
        return error_errno("what was written is in %s, because %s cannot be replaced", temporary,
                           file->path);
    return NULL;
}

void output_file_close(struct output_file *file)
{
    if (file->temporary)
        unlink(file->temporary);
    close(file->descriptor);
    free(file->temporary);
    free(file->path);
}
