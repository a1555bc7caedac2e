/* Gives each thread a tally block, and a larger one when it asks, and sends the counts on. A new
 * thread or fork only has its GS register set, so it can count in a sandbox too. */
#pragma once

#include "collect/calls/inject/news.h"
#include "collect/calls/inject/remote.h"
#include "process/procfs.h"

/* Set the desk. */
struct tallies {
    const struct news_desk *desk;
    struct map threads; /* struct tally */
    struct map arenas;  /* by their own address */
    uint64_t busy_at;   /* when a thread last asked, or started and so is likely to */
};

/* Returns why the program cannot count, or NULL. */
const char *tallies_begin_program(struct tallies *tallies, struct remote *remote);
/* Maps that much of the arena ahead of need, if the process can spare it. */
void tallies_reserve(struct tallies *tallies, struct remote *remote, uint64_t size);
/* The parent is stopped in the call that made `tid`. */
void tallies_expect_thread(struct tallies *tallies, uint32_t parent_tid, uint32_t tid);
/* At its first stop. False if it is in a program that does not count. */
bool tallies_begin_thread(struct tallies *tallies, uint32_t pid, uint32_t tid);
/* One that is let go keeps its block, since it goes on counting there. */
void tallies_end_thread(struct tallies *tallies, uint32_t tid, bool is_let_go);
void tallies_end_process(struct tallies *tallies, uint32_t pid);
void tallies_close(struct tallies *tallies);

/* Lists the threads that spin for an answer. Returns the time until it should be called again. */
uint64_t tallies_poll(struct tallies *tallies, struct ids *waiting);
/* Answers a stopped thread, if it has asked. True when it has come about libraries. */
bool tallies_attend(struct tallies *tallies, uint32_t tid);
/* Sends each thread's calls since the last time. They may be running. */
void tallies_tell(struct tallies *tallies, uint32_t pid);
