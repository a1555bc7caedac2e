/* Passes on the signals of the front, the dwell process that the user started (front.h). The
 * program gets each once, whether it was sent to dwell or to the process group, and dwell is
 * stopped while the program is. */
#pragma once

#include "job/display.h"
#include "job/terminal.h"
#include "job/witness.h"

#include <time.h>

/* The recorder keeps this up to date, in shared memory, and sends SIGCHLD when it matters. */
struct program_state {
    _Atomic pid_t pid;       /* 0 while there is none */
    _Atomic unsigned ends;   /* how many have ended */
    _Atomic int stop_signal; /* that it is stopped by, or 0 */
    _Atomic uint64_t stop_seen_at;

    /* These are the front's answers. */
    _Atomic int owed_signal; /* an interrupt that came while there was no program */
    _Atomic bool front_is_stopped;
};

struct relay {
    struct program_state *program;
    struct witness witness;
    struct terminal terminal;
    struct display *display; /* or NULL */
    pid_t recorder;          /* 0 once it has ended */
    int interrupt;           /* the last signal that asked for an end */
    unsigned ends_seen;
    uint64_t continued_at, asked_to_stop_at;
};

/* Waits for one signal, all being blocked, and acts on it. `timeout` may be NULL. */
void relay_next(struct relay *relay, const struct timespec *timeout);
