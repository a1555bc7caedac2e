/* An edit to a program, as the time that it can take out of each segment of a schedule; and what
 * it does to the elapsed time. */
#pragma once

#include "analysis/whatif/schedule.h"

struct segment_cut {
    float running_ns, held_running_ns; /* the second is part of the first */
    float outside_ns, held_outside_ns;
    float slack_ns, all_slack_ns; /* of the edited running, and of all, by the samples with slack */
};

struct edit {
    struct schedule *schedule;
    const bool *stacks;       /* by stack id: the edit applies to it */
    struct segment_cut *cuts; /* by segment */
    /* Of the waiting for each lock, the part that is in the edited code. */
    double lock_parts[MOST_GRAPH_LOCKS + 1];
    double running_ns, outside_ns, lock_ns; /* all that it applies to */
    double selected; /* with goroutines: the part of those stacks' running that the query keeps */
    double sampling_error; /* relative, of `running_ns` */
};

/* `stacks` must outlive it. */
void edit_open(struct edit *edit, struct schedule *schedule, const bool *stacks);
void edit_close(struct edit *edit);

/* Opens an edit that shares the work of another among as many as `threads`, where fewer ran. It
 * takes either the work that is done under a contended lock, or the rest. */
void edit_spread(struct edit *edit, const struct edit *whole, double threads, bool under_lock);

/* A share from 0 to 1, and its 95% interval. */
struct predicted_share {
    double likely, low, high;
};

/* The share of the elapsed time that goes if these parts of the edited code's running and waiting
 * do. A wait for another thread is no time of its own: it lasts as long as that thread takes. */
struct predicted_share edit_saving(const struct edit *edit, struct predicted_share of_running,
                                   struct predicted_share of_waiting);
/* What to multiply the top of such an interval by, for a bound. An edit also moves threads between
 * cores, and one run in forty would pass the interval itself. */
double edit_margin(const struct edit *edit);
