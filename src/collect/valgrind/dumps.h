/* Turns the addresses of Callgrind's dumps into a run's rows. The names are dwell's own, so that
 * they agree with those of an ordinary recording. */
#pragma once

#include "base/string_map.h"
#include "collect/calls/call_counts.h"
#include "collect/calls/selection.h"
#include "collect/code/kept_code.h"
#include "collect/valgrind/valgrind.h"
#include "process/stacks.h"

/* To start one, set `totals`, `selection` and `run`, and zero the rest. */
struct dump_reading {
    struct call_counts totals;
    const struct count_selection *selection;
    const struct valgrind_run *run;
    struct stacks *stacks;
    struct stack_heat heat;
    struct map threads; /* by pid */
    struct string_map module_of_path;
    struct map costs_of_calls; /* instructions, by the caller's and the callee's location */
    bool lacks_end;
};

MUST_USE struct error *dump_read(struct dump_reading *reading, const char *path);
/* Once locations have their names. */
void dump_reading_finish(struct dump_reading *reading);
void dump_reading_free(struct dump_reading *reading);
