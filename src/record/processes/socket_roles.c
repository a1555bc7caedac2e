/* Looks a process's descriptors up in the kernel's tables of sockets, when it is seen to wait on
 * some. A copy of a descriptor would be simpler to ask, but would keep it in the program's epoll
 * set after the program has closed it. */
#include "record/processes/collectors.h"

#include "base/clock.h"
#include "base/system/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MOST_DESCRIPTORS = 64, /* a server opens its sockets early */
    MOST_LOOKS = 4,
    REST_FACTOR = 20, /* rest this many times as long as a look took */
    STATE_LISTEN = 0x0a,
    UNIX_STATE_CONNECTED = 3,
};

struct role_collector {
    struct collector_host *host;
    struct map looks; /* how many, by process */
    uint64_t rests_until;
};

static void list_sockets(uint32_t pid, struct map *inodes)
{
    for (int descriptor = STDERR_FILENO + 1; descriptor < MOST_DESCRIPTORS; descriptor++) {
        char link[64], target[64] = "";
        uint64_t inode;
        snprintf(link, sizeof link, "/proc/%u/fd/%d", pid, descriptor);
        if (readlink(link, target, sizeof target - 1) > 0 &&
            sscanf(target, "socket:[%" SCNu64, &inode) == 1)
            map_insert(inodes, inode);
    }
}

/* A listening socket has a path, and so has each that it accepted. The two ends of a socketpair()
 * have none, as a client has none, but are numbered one after the other. */
static enum socket_role unix_role(uint32_t pid, struct map *inodes)
{
    AUTO_FREE char *table = file_read_text("/proc/%u/net/unix", pid);
    AUTO(map_free) struct map nameless = {0};
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        uint64_t inode;
        unsigned state;
        int path = 0;
        if (sscanf(line, "%*s %*x %*x %*x %*x %x %" SCNu64 " %n", &state, &inode, &path) != 2)
            continue;
        bool is_own = map_find(inodes, inode);
        if (is_own && path && line[path])
            return SOCKET_ROLE_SERVER;
        if (state == UNIX_STATE_CONNECTED && !(path && line[path]))
            map_insert(&nameless, inode)->value = is_own;
        if (is_own)
            map_remove(inodes, inode);
    }
    map_for_each (entry, &nameless)
        if (entry->value && !map_find(&nameless, entry->key - 1) &&
            !map_find(&nameless, entry->key + 1))
            return SOCKET_ROLE_CLIENT;
    return SOCKET_ROLE_UNKNOWN;
}

/* The listening sockets come first in a table. One that was accepted has the port of one. */
static enum socket_role internet_role(uint32_t pid, const char *protocol, struct map *inodes)
{
    AUTO_FREE char *table = file_read_text("/proc/%u/net/%s", pid, protocol);
    AUTO(map_free) struct map ports = {0};
    enum socket_role role = SOCKET_ROLE_UNKNOWN;
    for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
        unsigned port, peer_port, state;
        uint64_t inode;
        if (sscanf(line, " %*u: %*[0-9A-F]:%x %*[0-9A-F]:%x %x %*s %*s %*x %*u %*d %" SCNu64, &port,
                   &peer_port, &state, &inode) != 4)
            continue;
        if (state == STATE_LISTEN || (*protocol == 'u' && !peer_port))
            map_insert(&ports, port);
        if (!map_find(inodes, inode))
            continue;
        if (map_find(&ports, port))
            return SOCKET_ROLE_SERVER;
        role = SOCKET_ROLE_CLIENT;
        map_remove(inodes, inode);
    }
    return role;
}

static enum socket_role find_role(uint32_t pid)
{
    static const char *const protocols[] = {"tcp", "tcp6", "udp", "udp6"};
    AUTO(map_free) struct map inodes = {0};
    list_sockets(pid, &inodes);
    enum socket_role role = inodes.count ? unix_role(pid, &inodes) : SOCKET_ROLE_UNKNOWN;
    for (size_t i = 0; i < LENGTH(protocols) && inodes.count && role != SOCKET_ROLE_SERVER; i++) {
        enum socket_role found = internet_role(pid, protocols[i], &inodes);
        role = GREATER(role, found);
    }
    return role;
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    struct role_collector *collector = state;
    if (event->type != EVENT_BLOCKED ||
        (event->blocked.kind != WAIT_POLL && event->blocked.kind != WAIT_SOCKET))
        return;
    struct store *store = collector->host->store;
    process_id id = thread_at(store, place->thread)->process;
    const struct process *process = process_at(store, id);
    uint64_t looks = map_value(&collector->looks, id), now = clock_now();
    uint64_t age = host_time(collector->host, event->time) - process->start_ns;
    if (process->socket_role == SOCKET_ROLE_SERVER || looks == MOST_LOOKS ||
        (looks && (age < (10 * MILLISECOND << 3 * looks) || now < collector->rests_until)))
        return;
    map_insert(&collector->looks, id)->value++;
    const struct process *parent = process_at(store, process->parent);
    enum socket_role role =
        parent->socket_role == SOCKET_ROLE_SERVER && parent->name == process->name
            ? SOCKET_ROLE_SERVER
            : find_role(event->pid);
    collector->rests_until = now + REST_FACTOR * (clock_now() - now);
    if (role > process->socket_role)
        process_edit(store, id)->socket_role = role;
}

static struct error *open_roles(struct collector_host *host, const void *options, void **state)
{
    (void)options;
    *state = xmemdup(&(struct role_collector){.host = host}, sizeof(struct role_collector));
    return NULL;
}

static void forget_rows(void *state, const struct live_rows *live)
{
    live_rows_filter(live, &process_schema, &((struct role_collector *)state)->looks);
}

static void close_roles(void *state)
{
    map_free(&((struct role_collector *)state)->looks);
    free(state);
}

const struct collector collector_socket_roles = {
    .open = open_roles,
    .event = take_event,
    .forget_rows = forget_rows,
    .close = close_roles,
};
