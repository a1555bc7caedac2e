/* Notes the moment that a process ends, since the recorder may be busy then. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdint.h>

/* One that is not open has a `descriptor` of -1. */
struct exit_watch {
    int descriptor; /* readable once it has ended; -1 where pidfd_open is refused */
    int quit;
    pthread_t thread;
    bool has_thread;
    _Atomic uint64_t ended_at;
};

/* It needs exit_watch_close() even after a failure. */
MUST_USE struct error *exit_watch_open(struct exit_watch *watch, pid_t pid);
void exit_watch_close(struct exit_watch *watch);

/* The time, which stands still from the process's end on. */
uint64_t exit_watch_clock(const struct exit_watch *watch);
