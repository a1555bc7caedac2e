#include "source/ptrace/transfer.h"

#include "base/file.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/major.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>

enum {
    LARGEST_TRANSFER = 0x7ffff000 /* Linux cuts any call here */
};

struct span_of_memory {
    uint64_t address, size;
};

/* Reads two adjacent words of the target's size. */
static bool read_pair(const struct watch *watch, size_t word, uint64_t address,
                      struct span_of_memory *pair)
{
    uint8_t bytes[2 * sizeof(uint64_t)];
    *pair = (struct span_of_memory){0};
    if (watch_read_memory(watch, address, bytes, 2 * word) < 2 * word)
        return false;
    memcpy(&pair->address, bytes, word);
    memcpy(&pair->size, bytes + word, word);
    return true;
}

static bool rest_of_buffer(struct span_of_memory buffer, uint64_t done, struct span_of_memory *rest)
{
    *rest = (struct span_of_memory){buffer.address + done, buffer.size - done};
    return done < buffer.size;
}

static bool rest_of_vector(const struct watch *watch, size_t word, struct span_of_memory vector,
                           uint64_t done, struct span_of_memory *rest)
{
    struct span_of_memory buffer;
    for (uint64_t i = 0; i < LESSER(vector.size, IOV_MAX); i++, done -= buffer.size) {
        if (!read_pair(watch, word, vector.address + 2 * word * i, &buffer))
            return false;
        if (rest_of_buffer(buffer, done, rest))
            return true;
    }
    return false;
}

static struct statx descriptor_status(const struct watch *watch, int descriptor)
{
    AUTO_FREE char *link = xformat("/proc/%u/fd/%d", watch->tid, descriptor);
    struct statx status = {0};
    statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &status);
    return status;
}

static bool is_blocking_stream(const struct watch *watch, int descriptor)
{
    mode_t mode = descriptor_status(watch, descriptor).stx_mode;
    if (!S_ISFIFO(mode) && !S_ISSOCK(mode) && !S_ISCHR(mode))
        return false;
    AUTO_FREE char *facts = file_read_text("/proc/%u/fdinfo/%d", watch->tid, descriptor);
    const char *flags = facts ? strstr(facts, "flags:") : NULL;
    return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

/* /dev/zero, /dev/full, /dev/random and /dev/urandom. */
static bool is_endless_device(const struct watch *watch, int descriptor)
{
    struct statx status = descriptor_status(watch, descriptor);
    unsigned minor = status.stx_rdev_minor;
    return S_ISCHR(status.stx_mode) && status.stx_rdev_major == MEM_MAJOR &&
           (minor == 5 || (minor >= 7 && minor <= 9));
}

static bool find_rest(const struct watch *watch, size_t word, enum call_type type,
                      const uint64_t *arguments, uint64_t done, struct span_of_memory *rest)
{
    int descriptor = (int)arguments[0];
    struct span_of_memory given = {arguments[1], arguments[2]};
    switch (type) {
    case CALL_RANDOM:
        return rest_of_buffer((struct span_of_memory){arguments[0], arguments[1]}, done, rest);
    case CALL_READ:
        return rest_of_buffer(given, done, rest) && is_endless_device(watch, descriptor);
    case CALL_RECEIVE:
        return (arguments[3] & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT)) == MSG_WAITALL &&
               rest_of_buffer(given, done, rest) && is_blocking_stream(watch, descriptor);
    case CALL_WRITE:
        return rest_of_buffer(given, done, rest) && is_blocking_stream(watch, descriptor);
    case CALL_SEND:
        return !(arguments[3] & MSG_DONTWAIT) && rest_of_buffer(given, done, rest) &&
               is_blocking_stream(watch, descriptor);
    case CALL_WRITE_VECTOR:
        return is_blocking_stream(watch, descriptor) &&
               rest_of_vector(watch, word, given, done, rest);
    case CALL_SEND_MESSAGE:
        return !(arguments[2] & MSG_DONTWAIT) && is_blocking_stream(watch, descriptor) &&
               read_pair(watch, word, arguments[1] + 2 * word, &given) &&
               rest_of_vector(watch, word, given, done, rest);
    default:
        return false;
    }
}

/* Datagrams come whole, whatever MSG_WAITALL says. */
static bool is_byte_stream(const struct watch *watch, int descriptor)
{
    AUTO_FREE char *link = xformat("/proc/%u/fd/%d", watch->tid, descriptor);
    char protocol[32] = "";
    return getxattr(link, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
           (strstr(protocol, "TCP") || strcmp(protocol, "UNIX-STREAM") == 0);
}

bool transfer_next_piece(const struct watch *watch, enum machine machine, const struct call *call,
                         uint64_t done, struct call *piece, uint64_t *size)
{
    enum call_type type = call_classify(machine, call->number).type;
    struct span_of_memory rest;
    if (done >= LARGEST_TRANSFER ||
        !find_rest(watch, machine == MACHINE_I386 ? 4 : 8, type, call->arguments, done, &rest) ||
        (type == CALL_RECEIVE && !is_byte_stream(watch, (int)call->arguments[0])))
        return false;

    *piece = *call;
    *size = LESSER(rest.size, LARGEST_TRANSFER - done);
    if (type == CALL_WRITE_VECTOR)
        piece->number = call_number(machine, "write");
    if (type == CALL_SEND_MESSAGE)
        *piece = (struct call){call_number(machine, "sendto"),
                               {[0] = call->arguments[0], [3] = call->arguments[2]}};
    size_t first = type == CALL_RANDOM ? 0 : 1;
    piece->arguments[first] = rest.address;
    piece->arguments[first + 1] = *size;
    return true;
}
