/* The processes that outlive a launched program. They are worth waiting for where the program only
 * started them, as a server does that daemonizes; not where a job leaves a helper behind. */
#pragma once

#include "record/recorder.h"

/* To start, set `session` and leave the rest zero. */
struct survivors {
    pid_t session;     /* that the program started in */
    struct map cpu_ns; /* by pid, at the last look */
    uint32_t daemon;   /* or 0 */
    uint64_t first_look, worked_ns;
    uint64_t active_at, worked_then_ns; /* when one was last seen at work */
    bool is_announced;
};

void survivors_free(struct survivors *survivors);

/* Whether there are any, and the program, which has been reaped, did little but start them. Like
 * survivors_look(), this may deliver events. */
bool survivors_took_over(struct recorder *recorder);

/* Call it every few hundredths of a second. True while one is a daemon, or they are at work. */
bool survivors_look(struct survivors *survivors, struct recorder *recorder);
/* Whether survivors_look() has found anything that belongs in the recording. */
bool survivors_matter(const struct survivors *survivors);

/* Names those that are left in a warning. */
void survivors_warn(const struct recorder *recorder);
