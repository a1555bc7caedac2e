#include "record/endpoints/socket_peers.h"

#include "base/hash.h"
#include "base/vector.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

typedef void take_reply(void *context, const void *reply, size_t size);

static void dump(const void *request, size_t size, take_reply *take, void *context)
{
    AUTO_CLOSE int link = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    struct nlmsghdr header = {(uint32_t)NLMSG_LENGTH(size), SOCK_DIAG_BY_FAMILY,
                              .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP};
    struct iovec parts[] = {{&header, sizeof header}, {(void *)request, size}};
    if (link < 0 || sendmsg(link, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0) < 0)
        return;
    struct nlmsghdr replies[2048];
    for (ssize_t left; (left = recv(link, replies, sizeof replies, 0)) > 0;)
        for (struct nlmsghdr *reply = replies; NLMSG_OK(reply, (size_t)left);
             reply = NLMSG_NEXT(reply, left)) {
            if (reply->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return;
            take(context, NLMSG_DATA(reply), reply->nlmsg_len - NLMSG_HDRLEN);
        }
}

/* The peer is the first attribute, as it is the only one asked for. */
static void take_unix(void *peers, const void *reply, size_t size)
{
    const struct {
        struct unix_diag_msg socket;
        struct rtattr attribute;
        uint32_t peer;
    } *message = reply;
    if (size >= sizeof *message && message->attribute.rta_type == UNIX_DIAG_PEER && message->peer)
        map_insert(peers, message->socket.udiag_ino)->value = message->peer;
}

void socket_peers_add_unix(struct map *peers)
{
    struct unix_diag_req request = {AF_UNIX, .udiag_states = UINT32_MAX,
                                    .udiag_show = UDIAG_SHOW_PEER};
    dump(&request, sizeof request, take_unix, peers);
}

struct tcp_connection {
    uint64_t local, remote;
    uint32_t inode; /* 0 until it has been accepted */
};

struct tcp_connections VECTOR(struct tcp_connection);

/* An IPv6 socket may be connected to an IPv4 one, whose address is then its last word. */
static uint64_t address_key(const struct inet_diag_msg *message, const uint32_t *address,
                            uint16_t port)
{
    return map_key_pair(port, address[message->idiag_family == AF_INET ? 0 : 3]);
}

static void take_tcp(void *connections, const void *reply, size_t size)
{
    const struct inet_diag_msg *message = reply;
    if (size >= sizeof *message)
        vector_push((struct tcp_connections *)connections,
                    (struct tcp_connection){
                        address_key(message, message->id.idiag_src, message->id.idiag_sport),
                        address_key(message, message->id.idiag_dst, message->id.idiag_dport),
                        message->idiag_inode});
}

void socket_peers_add_tcp(struct map *peers)
{
    AUTO(vector_free) struct tcp_connections connections = {0};
    static const uint8_t families[] = {AF_INET, AF_INET6};
    for (size_t i = 0; i < LENGTH(families); i++) {
        struct inet_diag_req_v2 request = {
            families[i], IPPROTO_TCP,
            .idiag_states = 1 << TCP_ESTABLISHED | 1 << TCP_FIN_WAIT2 | 1 << TCP_CLOSE_WAIT};
        dump(&request, sizeof request, take_tcp, &connections);
    }
    AUTO(map_free) struct map inodes = {0};
    vector_for_each (one, &connections)
        map_insert(&inodes, hash_mix(hash_mix(0, one->local), one->remote))->value = one->inode;
    vector_for_each (one, &connections) {
        const struct map_entry *other =
            map_find(&inodes, hash_mix(hash_mix(0, one->remote), one->local));
        if (one->inode && (!other || other->value))
            map_insert(peers, one->inode)->value = other ? other->value : PEER_REMOTE;
    }
}
