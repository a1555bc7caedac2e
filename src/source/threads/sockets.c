#include "source/threads/sockets.h"

#include "base/clock.h"
#include "base/system/file.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

enum {
    FEW_NAMES = 4096,
    REST_FACTOR = 50, /* rest this many times as long as a reading took */
};

/* The kernel prints an address as 32-bit words in the machine's byte order. */
static char *format_address(const char *hex, unsigned port)
{
    uint32_t words[4] = {0};
    int count = sscanf(hex, "%8x%8x%8x%8x", &words[0], &words[1], &words[2], &words[3]);
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(count == 1 ? AF_INET : AF_INET6, words, text, sizeof text);
    return xformat(count == 1 ? "%s:%u" : "[%s]:%u", text, port);
}

static char *parse_internet(const char *protocol, const char *line, uint64_t *inode)
{
    char local[33], remote[33];
    unsigned local_port, remote_port;
    if (sscanf(line, " %*u: %32[0-9A-F]:%x %32[0-9A-F]:%x %*x %*s %*s %*x %*u %*d %" SCNu64, local,
               &local_port, remote, &remote_port, inode) != 5)
        return NULL;
    AUTO_FREE char *address =
        remote_port ? format_address(remote, remote_port) : format_address(local, local_port);
    return xformat("%.3s %s%s", protocol, remote_port ? "" : "listening on ", address);
}

static char *parse_unix(const char *line, uint64_t *inode)
{
    int path = 0;
    if (sscanf(line, "%*s %*x %*x %*x %*x %*x %" SCNu64 " %n", inode, &path) != 1)
        return NULL;
    return path && line[path] ? xformat("unix %s", line + path) : xstrdup("unix");
}

static void read_table(struct socket_names *names, const struct watch *watch, const char *protocol)
{
    AUTO_FREE char *text = file_read_text("/proc/%u/net/%s", watch->tid, protocol);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        uint64_t inode = 0;
        char *name = strcmp(protocol, "unix") == 0 ? parse_unix(line, &inode)
                                                   : parse_internet(protocol, line, &inode);
        if (name) {
            struct map_entry *entry = map_insert(&names->by_inode, inode);
            free(entry->pointer);
            entry->pointer = name;
        }
    }
}

const char *socket_name(struct socket_names *names, const struct watch *watch, uint64_t inode)
{
    static const char *const protocols[] = {"unix", "udp", "udp6", "tcp", "tcp6"};
    uint64_t now = clock_now();
    if (!map_find(&names->by_inode, inode) && now >= names->next_reading) {
        uint64_t before = cost_clock_now();
        /* Most are of sockets that have been closed. The others are read again. */
        if (names->by_inode.count > 2 * names->fresh_count + FEW_NAMES)
            socket_names_free(names);
        bool is_fresh = !names->by_inode.count;
        for (size_t i = 0; i < LENGTH(protocols) && !map_find(&names->by_inode, inode); i++)
            read_table(names, watch, protocols[i]);
        map_insert(&names->by_inode, inode);
        names->next_reading = now + REST_FACTOR * (cost_clock_now() - before);
        names->fresh_count = is_fresh ? names->by_inode.count : names->fresh_count;
    }
    return map_pointer(&names->by_inode, inode);
}

void socket_names_free(struct socket_names *names)
{
    map_free_with_pointers(&names->by_inode);
}
