/* Divides the time of a script by its stacks alone. The model of the machine and the habits would
 * describe the interpreter, which the script's author cannot edit. */
#pragma once

#include "analysis/causes/findings.h"
#include "base/map.h"

/* By stack: interpreting, native, garbage or import; CAUSE_UNKNOWN for one that is no script's.
 * NULL for a profile without scripts. The caller frees it. */
enum cause *script_causes_find(const struct store *store);

/* A zeroed one is empty. */
struct script_time {
    double all_ns, ns[CAUSE_COUNT];
    struct map lines;     /* nanoseconds, by cause and site */
    struct map libraries; /* nanoseconds of CAUSE_NATIVE, by the module that ran */
};

void script_time_add(struct script_time *time, const struct store *store, stack_id stack,
                     site_id line, enum cause cause, double ns);
void script_time_free(struct script_time *time);
/* The line with the most time of a cause, or 0. */
site_id script_time_line(const struct script_time *time, enum cause cause);
