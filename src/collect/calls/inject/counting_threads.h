/* Gives each thread a count block, and a larger one when it asks, and sends the counts on. A new
 * thread or fork only has its GS register set, so it can count in a sandbox too. */
#pragma once

#include "collect/calls/inject/message.h"
#include "collect/calls/inject/remote.h"
#include "process/procfs.h"

/* To start one, set `channel` and zero the rest. */
struct counting_threads {
    const struct count_channel *channel;
    struct map threads; /* struct counting_thread */
    struct map arenas;  /* by their own address */
    uint64_t busy_at;   /* when a thread last asked, or started and so is likely to */
};

/* Returns why the program cannot count, or NULL. */
const char *counting_begin_program(struct counting_threads *counting, struct remote *remote);
/* Maps that much of the arena ahead of need, if the process can spare it. */
void counting_reserve(struct counting_threads *counting, struct remote *remote, uint64_t size);
/* Where a counting thread has its struct count_control. */
uint64_t counting_control(const struct counting_threads *counting, uint32_t tid);
/* The parent is stopped in the call that made `tid`. */
void counting_expect_thread(struct counting_threads *counting, uint32_t parent_tid, uint32_t tid);
/* At its first stop. False if it is in a program that does not count. */
bool counting_begin_thread(struct counting_threads *counting, uint32_t pid, uint32_t tid);
/* One that is let go keeps its block, since it goes on counting there. */
void counting_end_thread(struct counting_threads *counting, uint32_t tid, bool is_let_go);
void counting_end_process(struct counting_threads *counting, uint32_t pid);
void counting_close(struct counting_threads *counting);

/* Lists the threads that spin for an answer. Returns the time until it should be called again. */
uint64_t counting_poll(struct counting_threads *counting, struct ids *waiting);
/* Answers a stopped thread, if it has asked. True when it reports that libraries changed. */
bool counting_serve(struct counting_threads *counting, uint32_t tid);
/* Sends each thread's calls since the last time. They may be running. */
void counting_send(struct counting_threads *counting, uint32_t pid);
