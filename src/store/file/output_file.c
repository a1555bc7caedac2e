#include "store/file/output_file.h"

#include "base/random.h"
#include "base/system/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file without a name vanishes if dwell is killed. NFS, among others, has no such files. */
static int create_nameless(const char *path)
{
    AUTO_FREE char *folder = xformat("%.*s.", (int)(path_base(path) - path), path);
    return access("/proc/self/fd", X_OK) ? -1 : open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

static bool give_name(const struct output_file *file, const char *name)
{
    AUTO_FREE char *link = xformat("/proc/self/fd/%d", file->descriptor);
    return linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

struct error *output_file_create(struct output_file *file, const char *path)
{
    struct stat status;
    bool exists = lstat(path, &status) == 0, is_nameless = false;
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
        descriptor = exists || errno == ENOENT ? create_nameless(path) : -1;
        is_nameless = descriptor >= 0;
        struct random random = random_fresh();
        temporary = xformat("%s.%06x", path, (unsigned)random_below(&random, 1 << 24));
        if (!is_nameless)
            descriptor = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    if (descriptor < 0)
        return error_errno("cannot write %s", path);
    *file = (struct output_file){descriptor, xstrdup(path), TAKE(temporary), is_nameless};
    return NULL;
}

struct error *output_file_publish(struct output_file *file, bool keep_old)
{
    AUTO_FREE char *temporary = TAKE(file->temporary);
    if (!temporary)
        return NULL;
    AUTO_FREE char *old = xformat("%s.old", file->path);
    bool has_room = !keep_old || rename(file->path, old) == 0 || errno == ENOENT;
    int code = errno;
    if (file->is_nameless && has_room && give_name(file, file->path))
        return NULL;
    if (file->is_nameless && !give_name(file, temporary))
        return error_errno("cannot write %s", file->path);
    errno = code;
    if (!has_room || rename(temporary, file->path))
        return error_errno("what was written is in %s, because %s cannot be replaced", temporary,
                           file->path);
    return NULL;
}

void output_file_close(struct output_file *file)
{
    if (file->temporary && !file->is_nameless)
        unlink(file->temporary);
    close(file->descriptor);
    free(file->temporary);
    free(file->path);
}
