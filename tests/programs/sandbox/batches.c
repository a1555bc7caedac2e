/* Each of ROUNDS new processes sends one batch of counted words into a stream, by sendmmsg. The
 * reader is slow enough to block it, and in every other round sends it a signal that it ignores.
 * Truth: the rounds in which anything went wrong. Usage: batches [ROUNDS] */
#define _GNU_SOURCE
#include "workloads/truth.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MESSAGES = 32,
    WORDS = 1 << 16, /* of each */
};

static uint32_t words[MESSAGES * WORDS];

static int send_batch(int stream)
{
    struct iovec pieces[MESSAGES];
    struct mmsghdr messages[MESSAGES];
    for (size_t i = 0; i < MESSAGES; i++) {
        pieces[i] = (struct iovec){words + i * WORDS, sizeof words / MESSAGES};
        messages[i] = (struct mmsghdr){{.msg_iov = &pieces[i], .msg_iovlen = 1}, 0};
    }
    return sendmmsg(stream, messages, MESSAGES, 0) != MESSAGES;
}

static int has_failed(int signal)
{
    int ends[2], status, failed = 0;
    pid_t sender = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ? -1 : fork();
    if (sender <= 0)
        _exit(sender || send_batch(ends[1]));
    close(ends[1]);
    static char piece[1 << 17];
    size_t total = 0;
    for (ssize_t got; (got = read(ends[0], piece, sizeof piece)) > 0; total += (size_t)got) {
        failed |= total + (size_t)got > sizeof words ||
                  memcmp(piece, (char *)words + total, (size_t)got) != 0;
        if (signal)
            kill(sender, signal);
    }
    close(ends[0]);
    return waitpid(sender, &status, 0) < 0 || status || failed || total != sizeof words;
}

int main(int argc, char **argv)
{
    for (uint32_t i = 0; i < MESSAGES * WORDS; i++)
        words[i] = i;
    int failures = 0;
    for (int round = 0; round < argument(argc, argv, 1, 10); round++)
        failures += has_failed(round % 2 ? SIGWINCH : 0);
    truth("failures", failures);
    return 0;
}
