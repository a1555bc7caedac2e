#include "source/stop/descriptor.h"

#include "base/clock.h"
#include "base/file.h"
#include "source/procfs.h"

#include <fcntl.h>
#include <linux/major.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

static char *path_of(struct descriptor descriptor)
{
    return xformat("/proc/%u/fd/%d", descriptor.tid, descriptor.number);
}

enum descriptor_type descriptor_type(struct descriptor descriptor)
{
    AUTO_FREE char *path = path_of(descriptor);
    struct statx status = {0};
    statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status);
    unsigned minor = status.stx_rdev_minor;
    bool is_endless =
        status.stx_rdev_major == MEM_MAJOR && (minor == 5 || (minor >= 7 && minor <= 9));
    return S_ISFIFO(status.stx_mode)   ? DESCRIPTOR_PIPE
           : S_ISSOCK(status.stx_mode) ? DESCRIPTOR_SOCKET
           : !S_ISCHR(status.stx_mode) ? DESCRIPTOR_OTHER
           : is_endless                ? DESCRIPTOR_ENDLESS
                                       : DESCRIPTOR_DEVICE;
}

char *descriptor_facts(struct descriptor descriptor)
{
    return file_read_text("/proc/%u/fdinfo/%d", descriptor.tid, descriptor.number);
}

bool descriptor_blocks(struct descriptor descriptor)
{
    AUTO_FREE char *facts = descriptor_facts(descriptor);
    const char *flags = facts ? strstr(facts, "flags:") : NULL;
    return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

bool descriptor_is_byte_stream(struct descriptor descriptor)
{
    AUTO_FREE char *path = path_of(descriptor);
    char protocol[32] = "";
    return getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
           (strstr(protocol, "TCP") || strcmp(protocol, "UNIX-STREAM") == 0);
}

static int duplicate(struct descriptor descriptor)
{
    AUTO_CLOSE int process =
        (int)syscall(SYS_pidfd_open, procfs_status_number(descriptor.tid, "Tgid"), 0);
    return (int)syscall(SYS_pidfd_getfd, process, descriptor.number, 0);
}

uint64_t descriptor_low_water(struct descriptor descriptor)
{
    AUTO_CLOSE int copy = duplicate(descriptor);
    struct termios terminal;
    int bytes;
    if (getsockopt(copy, SOL_SOCKET, SO_RCVLOWAT, &bytes, &(socklen_t){sizeof bytes}) == 0)
        return (uint64_t)bytes;
    /* The master of a pseudo-terminal shows the settings of its other end. */
    bool has_minimum = tcgetattr(copy, &terminal) == 0 && !(terminal.c_lflag & ICANON) &&
                       !terminal.c_cc[VTIME] && !ptsname(copy);
    return has_minimum ? terminal.c_cc[VMIN] : 0;
}

uint64_t descriptor_timeout(struct descriptor descriptor, int option)
{
    if (descriptor_type(descriptor) != DESCRIPTOR_SOCKET)
        return 0;
    AUTO_CLOSE int copy = duplicate(descriptor);
    struct timeval timeout = {0};
    getsockopt(copy, SOL_SOCKET, option, &timeout, &(socklen_t){sizeof timeout});
    return (uint64_t)timeout.tv_sec * SECOND + (uint64_t)timeout.tv_usec * MICROSECOND;
}
