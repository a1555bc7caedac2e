/* Tells what keeps growing from what warms up, from a bounded cache and from what comes and goes.
 * It asks only how much is held over time, so a block counts whether or not the program can still
 * reach it, and even if it is freed on the way out. docs/questions/memory.md gives the rules. */
#pragma once

#include "analysis/memory/holders.h"

struct heap_growth {
    const struct heap_holder *holder; /* NULL for the whole heap of the process */
    process_id process;
    double bytes_per_s;      /* over the later half of the time */
    double bytes;            /* the most that it came to */
    bool is_freed;           /* as the program ends */
    uint64_t from_ns, to_ns; /* that later half */
};

/* The fastest first. Each holder is there once, with the process in which it grows fastest. */
struct heap_growths VECTOR(struct heap_growth);

void growths_find(const struct query *query, struct heap_growths *growths);
/* Adds what each stack gained, for holder_describe(). */
void growth_weigh_stacks(const struct query *query, const struct heap_growth *growth,
                         struct map *weights);
/* Appends the lines that gained beside a growth, in its process and time, the fastest first. They
 * may have too few samples to be judged alone, but they freed little and allocated until late. */
void growth_add_contributors(const struct query *query, const struct heap_growth *beside,
                             struct heap_growths *contributors);
