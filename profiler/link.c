#include "internal.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 60000 /* for a recorder that someone has stopped */
};

static struct sockaddr_un address;

/* The name is abstract, and the same after an exec. */
void link_name_socket(void)
{
    char pid_space[32] = "";
    if (readlink("/proc/self/ns/pid", pid_space, sizeof pid_space - 1) < 0)
        pid_space[0] = '\0';
    address = (struct sockaddr_un){.sun_family = AF_UNIX};
    char *name = address.sun_path + 1;
    size_t size = sizeof address.sun_path - 1;
    text_append(name, size, "dwell-profiler-");
    text_append(name, size, pid_space);
    text_append(name, size, "-");
    text_append_number(name, size, (uint64_t)getpid());
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int discard(int descriptor)
{
    int reason = errno;
    close(descriptor);
    errno = reason;
    return -1;
}

int link_listen(void)
{
    int listener = new_socket();
    if (listener >= 0 &&
        (bind(listener, &address, sizeof address) != 0 || listen(listener, SOMAXCONN) != 0))
        return discard(listener);
    return listener;
}

/* Anyone may take a name, but only this process can have called listen() with this pid. */
static bool is_ours(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.pid == getpid();
}

int link_send(const struct profiler_request *request, const struct profiler_session *session)
{
    struct iovec parts[] = {{(void *)request, sizeof *request}, {(void *)session, sizeof *session}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = session ? 2 : 1};
    int connection = new_socket();
    if (connection >= 0 &&
        (connect(connection, &address, sizeof address) != 0 || !is_ours(connection) ||
         sendmsg(connection, &message, MSG_NOSIGNAL) < 0))
        return discard(connection);
    return connection;
}

bool link_receive(int connection, struct profiler_session *reply)
{
    if (connection < 0)
        return false;
    struct pollfd wait = {connection, POLLIN, 0};
    while (poll(&wait, 1, PATIENCE_MS) < 0 && errno == EINTR)
        continue;
    char first;
    ssize_t size =
        reply ? recv(connection, reply, sizeof *reply, 0) : recv(connection, &first, 1, 0);
    close(connection);
    return size > 0;
}
