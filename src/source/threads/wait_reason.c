#include "source/threads/wait_reason.h"

#include "base/hash.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "process/procfs.h"
#include "source/threads/endpoints.h"
#include "source/threads/wait_ending.h"

#include <poll.h>
#include <unistd.h>

enum {
    FEW_DESCRIPTORS = 256, /* listing what an epoll watches holds up its users */
};

struct wait_lookup {
    struct wait_reason *reason;
    const struct watch *watch;
    struct socket_names *sockets;
};

static void answer(struct wait_reason *reason, enum wait_kind kind, const char *object)
{
    reason->kind = kind;
    snprintf(reason->object, sizeof reason->object, "%s", object ? object : "");
}

static void describe_descriptor(const struct wait_lookup *lookup, int descriptor)
{
    struct wait_reason *reason = lookup->reason;
    char link[64], target[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%u/fd/%d", lookup->watch->tid, descriptor);
    ssize_t length = readlink(link, target, sizeof target - 1);
    if (length <= 0)
        return;
    target[length] = '\0';
    reason->ending.endpoint = endpoint_of_link(lookup->watch->pid, link, target);
    reason->ending.writes |= endpoint_type_of(reason->ending.endpoint) == ENDPOINT_PIPE_WRITE;

    if (target[0] == '/') {
        answer(reason, reason->ending.endpoint ? WAIT_PIPE : WAIT_FILE, target);
    } else if (text_starts_with(target, "pipe:")) {
        answer(reason, WAIT_PIPE, NULL);
    } else if (text_starts_with(target, "socket:[")) {
        uint64_t inode = strtoull(target + strlen("socket:["), NULL, 10);
        answer(reason, WAIT_SOCKET, socket_name(lookup->sockets, lookup->watch, inode));
    } else if (strstr(target, "[timerfd]")) {
        answer(reason, WAIT_SLEEP, "timerfd");
    } else if (strstr(target, "[eventfd]")) {
        answer(reason, WAIT_CONDITION, "eventfd");
    } else if (strstr(target, "pidfd")) {
        answer(reason, WAIT_CHILD, NULL);
    } else {
        answer(reason, WAIT_OTHER, target);
    }
}

/* The highest bit keeps it apart from the number of any one end. */
static uint64_t set_number(uint64_t hash)
{
    return hash >> 32 | 1ull << 63;
}

/* Descriptors of one kind make a wait of that kind, and none at all make a sleep. */
static void describe_descriptors(const struct wait_lookup *lookup, const int *descriptors,
                                 size_t count)
{
    struct wait_reason *reason = lookup->reason;
    enum wait_kind common = WAIT_SLEEP;
    struct wait_ending *ending = &reason->ending;
    for (size_t i = 0; i < count; i++) {
        reason->kind = WAIT_POLL;
        ending->endpoint = 0;
        describe_descriptor(lookup, descriptors[i]);
        ending->members[i] = ending->endpoint;
        common = i == 0 || reason->kind == common ? reason->kind : WAIT_POLL;
    }
    if (count != 1)
        answer(reason, common, NULL);
    if (count > 1) {
        ending->member_count = (uint32_t)count;
        ending->endpoint = set_number(hash_bytes(ending->members, sizeof ending->members));
    }
}

static void describe_poll(const struct wait_lookup *lookup, const uint64_t *arguments)
{
    struct pollfd polled[MOST_POLLED];
    int descriptors[MOST_POLLED];
    size_t count = (uint32_t)arguments[1], size = count * sizeof *polled, used = 0;
    if (count > MOST_POLLED || watch_read_memory(lookup->watch, arguments[0], polled, size) < size)
        return;
    for (size_t i = 0; i < count; i++)
        if (polled[i].fd >= 0)
            descriptors[used++] = polled[i].fd;
    describe_descriptors(lookup, descriptors, used);
}

static void describe_select(const struct wait_lookup *lookup, const uint64_t *arguments)
{
    uint8_t sets[3][FD_SETSIZE / 8] = {0};
    int descriptors[MOST_POLLED];
    size_t limit = (uint32_t)arguments[0], size = (limit + 7) / 8, used = 0;
    if (limit > FD_SETSIZE)
        return;
    for (size_t i = 0; i < LENGTH(sets); i++)
        if (arguments[i + 1] &&
            watch_read_memory(lookup->watch, arguments[i + 1], sets[i], size) < size)
            return;
    for (size_t bit = 0; bit < limit; bit++) {
        if (!((sets[0][bit / 8] | sets[1][bit / 8] | sets[2][bit / 8]) >> bit % 8 & 1))
            continue;
        if (used == MOST_POLLED)
            return;
        descriptors[used++] = (int)bit;
    }
    describe_descriptors(lookup, descriptors, used);
}

/* Go sleeps for its timers in its poller, which always watches one descriptor for wake-ups. */
static void describe_epoll(const struct wait_lookup *lookup, const uint64_t *arguments)
{
    const struct watch *watch = lookup->watch;
    lookup->reason->ending = (struct wait_ending){
        set_number(hash_mix(0, map_key_pair(watch->pid, (uint32_t)arguments[0]))), .is_epoll = true,
        .epoll = (int)arguments[0]};
    if (!watch->is_go || procfs_status_number(watch->tid, "FDSize") > FEW_DESCRIPTORS)
        return;
    AUTO_FREE char *list = file_read_text("/proc/%u/fdinfo/%d", watch->tid, (int)arguments[0]);
    const char *first = list ? strstr(list, "\ntfd:") : NULL;
    if (first && !strstr(first + 1, "\ntfd:")) {
        answer(lookup->reason, (int)arguments[3] < 0 ? WAIT_CONDITION : WAIT_SLEEP, NULL);
        lookup->reason->ending = (struct wait_ending){0};
    }
}

static void describe_path(const struct wait_lookup *lookup, uint64_t address)
{
    char *path = lookup->reason->object;
    lookup->reason->kind = WAIT_FILE;
    path[watch_read_memory(lookup->watch, address, path, PATH_MAX - 1)] = '\0';
}

static void describe_socket_call(const struct wait_lookup *lookup, const uint64_t *arguments)
{
    int descriptor;
    answer(lookup->reason, WAIT_SOCKET, NULL);
    if (watch_read_memory(lookup->watch, arguments[1], &descriptor, sizeof descriptor))
        describe_descriptor(lookup, descriptor);
}

/* A restarted call has lost its number but not its arguments. */
static enum call_type restarted_type(const struct watch *watch)
{
    AUTO_FREE char *function = file_read_text("/proc/%u/task/%u/wchan", watch->pid, watch->tid);
    return !function                       ? CALL_OTHER
           : strstr(function, "nanosleep") ? CALL_SLEEP
           : strstr(function, "futex")     ? CALL_FUTEX
           : strstr(function, "poll")      ? CALL_POLL
                                           : CALL_OTHER;
}

static void describe_without_call(struct wait_reason *reason, const struct watch *watch)
{
    struct procfs_stat stat;
    bool stopped =
        procfs_read_stat(watch->pid, watch->tid, &stat) && (stat.state == 'T' || stat.state == 't');
    answer(reason, stopped ? WAIT_STOPPED : WAIT_PAGE_FAULT, NULL);
}

void wait_reason_find(struct wait_reason *reason, const struct watch *watch,
                      const struct call *call, struct socket_names *sockets)
{
    const struct wait_lookup lookup = {reason, watch, sockets};
    const uint64_t *arguments = call->arguments;
    reason->futex = 0;
    reason->ending = (struct wait_ending){0};
    if (call->number < 0) {
        describe_without_call(reason, watch);
        return;
    }
    struct call_kind kind = call_classify(watch->machine, call->number);
    answer(reason, WAIT_OTHER, kind.name);
    if (!kind.name)
        snprintf(reason->object, sizeof reason->object, "system call %ld", call->number);

    switch (kind.type == CALL_RESTART ? restarted_type(watch) : kind.type) {
    case CALL_WRITE:
    case CALL_WRITE_VECTOR:
    case CALL_SEND:
    case CALL_SEND_MESSAGE:
        describe_descriptor(&lookup, (int)arguments[0]);
        reason->ending.writes = reason->ending.endpoint;
        break;
    case CALL_READ:
    case CALL_RECEIVE:
    case CALL_CONNECT:
    case CALL_DESCRIPTOR:
        describe_descriptor(&lookup, (int)arguments[0]);
        break;
    case CALL_EPOLL:
        reason->kind = WAIT_POLL;
        describe_epoll(&lookup, arguments);
        break;
    case CALL_EVENT_WAIT:
        reason->kind = WAIT_POLL;
        break;
    case CALL_PATH:
        describe_path(&lookup, arguments[0]);
        break;
    case CALL_PATH_AT:
        describe_path(&lookup, arguments[1]);
        break;
    case CALL_FILES:
        reason->kind = WAIT_FILE;
        break;
    case CALL_SOCKET_MULTIPLEXER:
        describe_socket_call(&lookup, arguments);
        break;
    case CALL_POLL:
        reason->kind = WAIT_POLL;
        describe_poll(&lookup, arguments);
        break;
    case CALL_SELECT:
        reason->kind = WAIT_POLL;
        describe_select(&lookup, arguments);
        break;
    case CALL_FUTEX:
        answer(reason, WAIT_LOCK, NULL);
        reason->futex = arguments[0];
        break;
    case CALL_SLEEP:
        answer(reason, WAIT_SLEEP, NULL);
        break;
    case CALL_SIGNAL_WAIT:
        answer(reason, WAIT_SLEEP, "signal");
        break;
    case CALL_SEMAPHORE:
        reason->kind = WAIT_CONDITION;
        break;
    case CALL_CHILD:
        answer(reason, WAIT_CHILD, NULL);
        break;
    default:
        break;
    }
    wait_ending_find(&reason->ending, watch, call);
}

bool wait_reason_from_outside(struct wait_reason *reason, const struct watch *watch)
{
    /* Parts of the names of the kernel's functions. Only a stack tells a lock from a condition. */
    static const struct {
        const char *part;
        enum wait_kind kind;
        const char *object;
    } functions[] = {
        {"futex", WAIT_UNKNOWN, "futex"},
        {"nanosleep", WAIT_SLEEP, NULL},
        {"sigtimedwait", WAIT_SLEEP, "signal"},
        {"sigsuspend", WAIT_SLEEP, "signal"},
        {"pipe_", WAIT_PIPE, NULL},
        {"do_wait", WAIT_CHILD, NULL},
        {"poll", WAIT_POLL, NULL},
        {"do_select", WAIT_POLL, NULL},
        {"sk_wait", WAIT_SOCKET, NULL},
        {"sk_stream_wait", WAIT_SOCKET, NULL},
        {"unix_", WAIT_SOCKET, NULL},
        {"_accept", WAIT_SOCKET, NULL},
        {"wait_for_more_packets", WAIT_SOCKET, NULL},
        {"signal_stop", WAIT_STOPPED, NULL},
    };
    AUTO_FREE char *function = file_read_text("/proc/%u/task/%u/wchan", watch->pid, watch->tid);
    struct procfs_stat stat;
    if (!procfs_read_stat(watch->pid, watch->tid, &stat) || stat.state == 'R')
        return false;
    reason->futex = 0;
    reason->ending = (struct wait_ending){0};
    answer(reason, WAIT_UNKNOWN, function && strcmp(function, "0") != 0 ? function : "call");
    for (size_t i = 0; function && i < LENGTH(functions); i++)
        if (strstr(function, functions[i].part)) {
            answer(reason, functions[i].kind, functions[i].object);
            break;
        }
    return true;
}
