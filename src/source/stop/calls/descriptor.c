#include "source/stop/calls/descriptor.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "process/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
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

static enum descriptor_type device_type(unsigned major, unsigned minor)
{
    if (major == MEM_MAJOR)
        return minor == 5 || (minor >= 7 && minor <= 9) ? DESCRIPTOR_ENDLESS : DESCRIPTOR_OTHER;
    AUTO_FREE char *class = xformat("/sys/dev/char/%u:%u/subsystem", major, minor);
    bool is_terminal = major == TTY_MAJOR || major == TTYAUX_MAJOR ||
                       (major >= UNIX98_PTY_SLAVE_MAJOR &&
                        major < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT) ||
                       file_is_same(class, "/sys/class/tty");
    return is_terminal ? DESCRIPTOR_TERMINAL : DESCRIPTOR_DEVICE;
}

enum descriptor_type descriptor_type(struct descriptor descriptor)
{
    AUTO_FREE char *path = path_of(descriptor);
    struct statx status = {0};
    statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status);
    return S_ISFIFO(status.stx_mode)   ? DESCRIPTOR_PIPE
           : S_ISSOCK(status.stx_mode) ? DESCRIPTOR_SOCKET
           : S_ISCHR(status.stx_mode)  ? device_type(status.stx_rdev_major, status.stx_rdev_minor)
                                       : DESCRIPTOR_OTHER;
}

char *descriptor_facts(struct descriptor descriptor)
{
    return file_read_text("/proc/%u/fdinfo/%d", descriptor.tid, descriptor.number);
}

bool descriptor_blocks(struct descriptor descriptor)
{
    AUTO_FREE char *facts = descriptor_facts(descriptor);
    const char *flags = procfs_field(facts, "flags");
    return flags && !(strtoul(flags, NULL, 8) & O_NONBLOCK);
}

/* The protocol as its attribute would name it, if it is TCP or a local one. */
static const char *protocol_from_tables(uint32_t tid, uint64_t inode)
{
    static const char *const tables[] = {"unix", "tcp", "tcp6"};
    for (size_t i = 0; i < LENGTH(tables); i++) {
        AUTO_FREE char *text = file_read_text("/proc/%u/net/%s", tid, tables[i]);
        for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
            uint64_t listed = 0;
            unsigned type = 0;
            if (i == 0)
                sscanf(line, "%*s %*s %*s %*s %x %*s %" SCNu64, &type, &listed);
            else
                sscanf(line, "%*s %*s %*s %*s %*s %*s %*s %*s %*s %" SCNu64, &listed);
            if (listed == inode)
                return i ? "TCP" : type == SOCK_STREAM ? "UNIX-STREAM" : "UNIX";
        }
    }
    return "";
}

bool descriptor_has_protocol(struct descriptor descriptor, const char *part)
{
    AUTO_FREE char *path = path_of(descriptor);
    char protocol[32] = "";
    struct stat status;
    if (getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0)
        return strstr(protocol, part);
    return errno == EOPNOTSUPP && stat(path, &status) == 0 && S_ISSOCK(status.st_mode) &&
           strstr(protocol_from_tables(descriptor.tid, status.st_ino), part);
}

bool descriptor_is_byte_stream(struct descriptor descriptor)
{
    return descriptor_has_protocol(descriptor, "TCP") ||
           descriptor_has_protocol(descriptor, "UNIX-STREAM");
}

static int duplicate(struct descriptor descriptor)
{
    AUTO_CLOSE int process =
        (int)syscall(SYS_pidfd_open, procfs_status_number(descriptor.tid, "Tgid"), 0);
    return (int)syscall(SYS_pidfd_getfd, process, descriptor.number, 0);
}

/* Of a terminal that is not read by lines. The master of a pseudo-terminal shows the settings of
 * its other end, and does not heed them. */
static bool read_raw_modes(int terminal, struct termios *modes)
{
    return tcgetattr(terminal, modes) == 0 && !(modes->c_lflag & ICANON) && !ptsname(terminal);
}

uint64_t descriptor_low_water(struct descriptor descriptor)
{
    AUTO_CLOSE int copy = duplicate(descriptor);
    struct termios modes;
    int bytes;
    if (getsockopt(copy, SOL_SOCKET, SO_RCVLOWAT, &bytes, &(socklen_t){sizeof bytes}) == 0)
        return (uint64_t)bytes;
    return read_raw_modes(copy, &modes) && !modes.c_cc[VTIME] ? modes.c_cc[VMIN] : 0;
}

uint64_t descriptor_timeout(struct descriptor descriptor, int option)
{
    enum descriptor_type type = descriptor_type(descriptor);
    if (type != DESCRIPTOR_SOCKET && (type != DESCRIPTOR_TERMINAL || option != SO_RCVTIMEO))
        return 0;
    AUTO_CLOSE int copy = duplicate(descriptor);
    struct termios modes;
    if (type == DESCRIPTOR_TERMINAL)
        return read_raw_modes(copy, &modes) && !modes.c_cc[VMIN] ? modes.c_cc[VTIME] * SECOND / 10
                                                                 : 0;
    struct timeval timeout = {0};
    getsockopt(copy, SOL_SOCKET, option, &timeout, &(socklen_t){sizeof timeout});
    return (uint64_t)timeout.tv_sec * SECOND + (uint64_t)timeout.tv_usec * MICROSECOND;
}
