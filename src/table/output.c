#include "table/output.h"

#include "base/text/lines.h"
#include "store/profile/commands.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_LIST "system.posix_acl_access"

/* These are links, which must be written through and never replaced. */
static int descriptor_named(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return fileno(stdout);
    if (strcmp(path, "/dev/stderr") == 0)
        return fileno(stderr);
    if (text_starts_with(path, "/dev/fd/") || text_starts_with(path, "/proc/self/fd/"))
        return (int)strtol(strrchr(path, '/') + 1, NULL, 10);
    return -1;
}

/* Where a file has an access list, its group's bits only cap that list's entries. */
static bool copy_access_list(const char *path, int descriptor)
{
    AUTO_FREE char *list = xcalloc(XATTR_SIZE_MAX, 1);
    ssize_t size = getxattr(path, ACCESS_LIST, list, XATTR_SIZE_MAX);
    fremovexattr(descriptor, ACCESS_LIST);
    return size <= 0 || fsetxattr(descriptor, ACCESS_LIST, list, (size_t)size, 0) == 0;
}

/* Another user's file, or a link, may have been put there to widen the new one, so it only narrows.
 */
static void set_permissions(int descriptor, const char *path, mode_t widest, bool is_secret)
{
    mode_t mask = umask(0077), mode = widest & ~mask;
    umask(mask);
    struct stat old;
    if (lstat(path, &old) == 0 && S_ISREG(old.st_mode) && old.st_uid == geteuid()) {
        bool has_same_readers =
            fchown(descriptor, (uid_t)-1, old.st_gid) == 0 && copy_access_list(path, descriptor);
        mode = old.st_mode & (has_same_readers ? ACCESSPERMS : S_IRWXU);
    } else if (stat(path, &old) == 0) {
        mode &= old.st_mode | S_IRWXU;
    }
    /* Its group, or its access list, need not be that of the recording. */
    fchmod(descriptor, is_secret ? mode & (widest & S_IROTH ? widest : S_IRWXU) : mode);
}

static struct error *open_within(struct output *output, const char *path, FILE *stream,
                                 mode_t widest, bool is_secret)
{
    *output = (struct output){.stream = stream, .name = path ? path : "the output"};
    if (!path)
        return NULL;
    int descriptor = descriptor_named(path);
    if (descriptor < 0) {
        TRY(output_file_create(&output->file, path));
        descriptor = output->file.descriptor;
    }
    if (output->file.temporary)
        set_permissions(descriptor, path, widest, is_secret);
    fflush(stream);
    output->stream = fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "w");
    output->owns_stream = output->stream != NULL;
    return output->stream ? NULL : error_errno("cannot write %s", path);
}

struct error *output_open(struct output *output, const char *path, FILE *stream)
{
    return open_within(output, path, stream, DEFFILEMODE, false);
}

struct error *output_open_from(struct output *output, const char *path, FILE *stream,
                               const struct profile *profile)
{
    if (path)
        TRY(profile_spare_file(profile, path));
    mode_t widest = DEFFILEMODE;
    struct stat source;
    vector_for_each (own, &profile->paths)
        if (strcmp(*own, "-") == 0 ? fstat(STDIN_FILENO, &source) == 0 : stat(*own, &source) == 0)
            widest &= S_ISREG(source.st_mode) ? source.st_mode | S_IRWXU : DEFFILEMODE;
    return open_within(output, path, stream, widest,
                       profile->store && store_holds_arguments(profile->store));
}

struct error *output_finish(struct output *output)
{
    if (fflush(output->stream) || ferror(output->stream))
        return error_errno("cannot write %s", output->name);
    return output->file.path ? output_file_publish(&output->file, false) : NULL;
}

void output_close(struct output *output)
{
    if (output->owns_stream)
        fclose(output->stream);
    if (output->file.path)
        output_file_close(&output->file);
    *output = (struct output){0};
}
