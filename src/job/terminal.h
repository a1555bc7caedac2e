/* Shares the controlling terminal between the front's process group and one that the program has
 * made, so that the two work as one job. Call these with SIGTTOU blocked. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct terminal {
    int descriptor;
    pid_t borrower;    /* the group that it was last lent to, or 0 */
    bool is_contested; /* by the rest of a pipeline or by a display, so it is lent only on demand */
    uint64_t patience_ns; /* a briefer stop is no demand, as it may be for a sample */
    uint64_t stopped_since;
};

/* Call it while standard output is still open. */
struct terminal terminal_new(void);

/* If the front's group has the terminal, gives it to `group`, or takes it back for 0. Returns
 * whether that group was stopped, and so has been continued. */
bool terminal_lend(struct terminal *terminal, pid_t group);
bool terminal_is_lent(const struct terminal *terminal);
/* For when the front's group was refused the terminal. If that is because it is lent, takes it back
 * and continues the group. */
bool terminal_reclaim(struct terminal *terminal);
/* Takes it back too. */
void terminal_close(struct terminal *terminal);
