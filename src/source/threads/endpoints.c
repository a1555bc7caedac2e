#include "source/threads/endpoints.h"

#include "base/text/lines.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe's inode has 32 bits, and a named one's is told apart by its device. */
static uint64_t fifo_inode(const char *link)
{
    struct statx status;
    if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &status) != 0 ||
        !S_ISFIFO(status.stx_mode))
        return 0;
    return status.stx_ino ^ (uint64_t)(status.stx_dev_major * 256 + status.stx_dev_minor + 1) << 40;
}

uint64_t endpoint_of_link(uint32_t pid, const char *link, const char *target)
{
    if (text_starts_with(target, "socket:["))
        return endpoint_number(strtoull(target + strlen("socket:["), NULL, 10), ENDPOINT_SOCKET);
    if (text_starts_with(target, "anon_inode:[eventfd]"))
        return endpoint_number(pid, ENDPOINT_EVENTFD);
    uint64_t inode = text_starts_with(target, "pipe:[")
                         ? strtoull(target + strlen("pipe:["), NULL, 10)
                     : target[0] == '/' ? fifo_inode(link)
                                        : 0;
    /* The link's own mode is that in which the file was opened. */
    struct stat status;
    if (!inode || lstat(link, &status) != 0)
        return 0;
    return endpoint_number(inode,
                           status.st_mode & S_IRUSR ? ENDPOINT_PIPE_READ : ENDPOINT_PIPE_WRITE);
}

uint64_t endpoint_of_descriptor(uint32_t pid, uint32_t tid, int descriptor)
{
    char link[64], target[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%u/fd/%d", tid, descriptor);
    ssize_t length = readlink(link, target, sizeof target - 1);
    if (length <= 0)
        return 0;
    target[length] = '\0';
    return endpoint_of_link(pid, link, target);
}
