/* A case makes one system call whose result is certain, and checks it. A trial repeats a case, in
 * rounds, with a second thread as the peer that reads, writes or wakes. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "call.h"
#include "workloads/truth.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SECOND (1000 * MS)

enum {
    SIZE = 1 << 20, /* of a transfer: more than any pipe or socket here holds */
    SIGSET_SIZE = 8,
};

struct trial {
    const char *name;
    void (*play)(void);
    struct trial *next;
    char verdict[200]; /* empty while all is right */
    bool unsupported;

    unsigned round;
    uint64_t delay;   /* how long this round's call is to block */
    uint64_t elapsed; /* in the last call */
    _Atomic uint64_t round_start;
    _Atomic pid_t tid;
    atomic_bool calling;
    atomic_int handled, broken_pipes; /* SIGUSR2 and SIGPIPE, in this round */

    int near, far; /* the case's end of a channel, and the peer's */
    int descriptors[8], descriptor_count;
    long size; /* for the peer to read or write */
    atomic_int word;
    unsigned char *buffer;

    void (*errand)(void);
    sem_t errand_given, errand_done;
};

extern _Thread_local struct trial *trial;
extern unsigned char pattern[SIZE]; /* what every transfer carries */

void trial_register(struct trial *added);

#define CASE(case_name)                                                                            \
    static void case_##case_name(void);                                                            \
    __attribute__((constructor)) static void register_##case_name(void)                            \
    {                                                                                              \
        static struct trial added = {.name = #case_name, .play = case_##case_name};                \
        trial_register(&added);                                                                    \
    }                                                                                              \
    static void case_##case_name(void)

#define EXPECT(got, wanted) expect_between(#got, got, wanted, wanted)
#define EXPECT_BETWEEN(got, least, most) expect_between(#got, got, least, most)
bool expect_between(const char *what, int64_t got, int64_t least, int64_t most);
/* The last call took its timeout, no less and not much more. */
void expect_timeout(uint64_t timeout);
/* The same for a timeout that the kernel counts in ticks, which may lag. */
void expect_coarse_timeout(uint64_t timeout);
/* False for a result that says this kernel or its sandbox lacks the call. That ends the trial. */
bool supported(long result);

/* The peer runs `errand` meanwhile. The round's end waits for it, if the case has not. */
void peer_start(void (*errand)(void));
void peer_finish(void);

struct timespec timespec_of(uint64_t span);
void nap(uint64_t span);
/* Copies of the descriptors in a child would keep channels open that a case has closed. */
pid_t fork_sharing_descriptors(void);
/* A child that exits with `status` after `span`. */
pid_t fork_napper(uint64_t span, int status);
/* Returns once a thread sleeps in the kernel, or `*unless` is set. */
void await_sleep(pid_t tid, const atomic_int *unless);
