#include "job/witness.h"

#include "base/system/title.h"
#include "job/inherited.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOT_SEEN = -1,
    LOOK_EVERY_MS = 10,
};

/* Answers each signal's number with the pid of its sender. */
static _Noreturn void testify(int socket)
{
    for (int signal; recv(socket, &signal, sizeof signal, 0) == sizeof signal;) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, signal);
        siginfo_t info;
        pid_t sender =
            sigtimedwait(&only, &info, &(struct timespec){0}) > 0 ? info.si_pid : NOT_SEEN;
        send(socket, &sender, sizeof sender, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct error *witness_start(struct witness *witness, char *const *command)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return error_errno("cannot start %s", command[0]);
    pid_t pid = fork();
    if (!pid) {
        close(ends[0]);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        title_set("witness", command);
        inherited_close(NULL, NULL);
        testify(ends[1]);
    }
    struct error *error = pid < 0 ? error_errno("cannot start %s", command[0]) : NULL;
    close(ends[1]);
    if (error)
        close(ends[0]);
    else
        *witness = (struct witness){.pid = pid, .socket = ends[0]};
    return error;
}

void witness_end(struct witness *witness)
{
    if (!witness->pid)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    close(witness->socket);
    witness->pid = 0;
}

static bool resume_if_stopped(const struct witness *witness)
{
    siginfo_t stop = {0};
    return !waitid(P_PID, (id_t)witness->pid, &stop, WSTOPPED | WNOHANG) && stop.si_pid &&
           !kill(witness->pid, SIGCONT);
}

static pid_t ask(struct witness *witness, int signal)
{
    send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL);
    do
        witness->was_resumed |= resume_if_stopped(witness);
    while (!poll(&(struct pollfd){witness->socket, POLLIN, 0}, 1, LOOK_EVERY_MS));
    pid_t sender;
    return recv(witness->socket, &sender, sizeof sender, 0) == sizeof sender ? sender : NOT_SEEN;
}

bool witness_saw(struct witness *witness, int signal, pid_t sender)
{
    return witness->pid && ask(witness, signal) == sender;
}

void witness_stop(struct witness *witness)
{
    witness->was_resumed = false;
    kill(witness->pid, SIGSTOP);
}

bool witness_stayed_stopped(struct witness *witness)
{
    if (witness->pid)
        ask(witness, SIGCONT);
    bool stayed = witness->was_resumed;
    witness->was_resumed = false;
    return stayed;
}
