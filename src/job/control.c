#include "job/control.h"

#include "base/text/lines.h"

#include <errno.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

const char *control_request_name(size_t index)
{
    static const char *const names[] = {"start", "stop", "snapshot", "finish", NULL};
    return names[index];
}

static socklen_t address_of(pid_t recorder, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length =
        snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "dwell-control-%d", recorder);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static struct ucred peer_of(int connection)
{
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer;
}

int control_listen(void)
{
    struct sockaddr_un address;
    socklen_t size = address_of(getpid(), &address);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 ||
        (!bind(listener, (struct sockaddr *)&address, size) && !listen(listener, SOMAXCONN)))
        return listener;
    close(listener);
    return -1;
}

static struct error *read_request(int caller, enum control_request *request)
{
    uid_t user = peer_of(caller).uid;
    if (user && user != geteuid())
        return error_new("the recorder belongs to another user");
    char word[16] = "";
    setsockopt(caller, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
    if (recv(caller, word, sizeof word - 1, 0) > 0)
        for (*request = 0; control_request_name(*request); ++*request)
            if (!strcmp(word, control_request_name(*request)))
                return NULL;
    return error_new("the recorder does not know that request");
}

int control_accept(int listener, enum control_request *request)
{
    int caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    AUTO_ERROR struct error *error = caller < 0 ? NULL : read_request(caller, request);
    if (error)
        control_answer(caller, error, "");
    return error ? -1 : caller;
}

void control_answer(int caller, const struct error *error, const char *text)
{
    AUTO_FREE char *answer = error ? xformat("error %s", error->message) : xformat("ok %s", text);
    send(caller, answer, strlen(answer), MSG_NOSIGNAL | MSG_DONTWAIT);
    close(caller);
}

struct error *control_ask(pid_t recorder, enum control_request request, int *connection)
{
    struct sockaddr_un address;
    socklen_t size = address_of(recorder, &address);
    *connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (*connection < 0)
        return error_errno("cannot reach process %d", recorder);
    if (connect(*connection, (struct sockaddr *)&address, size) ||
        peer_of(*connection).pid != recorder)
        return error_new("process %d is not a dwell that is recording; give the pid of dwell, and "
                         "not that of its program",
                         recorder);
    const char *word = control_request_name(request);
    send(*connection, word, strlen(word), MSG_NOSIGNAL);
    return NULL;
}

struct error *control_hear(int connection, char **answer)
{
    char text[PATH_MAX + 256] = "";
    /* A refusal that leaves the request unread resets the connection, but is still there. */
    if (recv(connection, text, sizeof text - 1, 0) < 0 && errno == ECONNRESET)
        recv(connection, text, sizeof text - 1, 0);
    if (text_starts_with(text, "ok "))
        *answer = xstrdup(text + strlen("ok "));
    else
        return error_new("%s", text_starts_with(text, "error ")
                                   ? text + strlen("error ")
                                   : "the recorder ended without an answer");
    return NULL;
}
