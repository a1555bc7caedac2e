#include "record/witness.h"

#include "base/title.h"
#include "record/inherited.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_SEEN (-1)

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
        *witness = (struct witness){pid, ends[0]};
    /* Someone may stop the witness alone. */
    if (!error)
        setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 2},
                   sizeof(struct timeval));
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

static pid_t ask(const struct witness *witness, int signal)
{
    pid_t sender;
    while (recv(witness->socket, &sender, sizeof sender, MSG_DONTWAIT) > 0)
        continue;
    send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL);
    return TEMP_FAILURE_RETRY(recv(witness->socket, &sender, sizeof sender, 0)) == sizeof sender
               ? sender
               : NOT_SEEN;
}

bool witness_saw(const struct witness *witness, int signal, pid_t sender)
{
    if (!witness->pid)
        return false;
    /* The group was stopped, and only dwell was continued. */
    siginfo_t stop = {0};
    if (!waitid(P_PID, (id_t)witness->pid, &stop, WSTOPPED | WNOHANG) && stop.si_pid) {
        kill(witness->pid, SIGCONT);
        ask(witness, SIGCONT);
    }
    return ask(witness, signal) == sender;
}
