/* Everything that a profile holds, sorted by the function or loop of the program's own that is
 * answerable for it. Time in memcpy, malloc, the standard library and the kernel is the caller's.
 */
#pragma once

#include "analysis/causes/findings.h"
#include "analysis/code/loops.h"
#include "analysis/costs/ratios.h"
#include "analysis/waits/waits.h"
#include "store/tables/causes/kernel_use.h"
#include "store/tables/causes/probe.h"
#include "store/tables/causes/shared_line.h"

struct counted {
    struct amount numerator, denominator;
};

struct suspect {
    function_id function;
    loop_id loop;
    double cpu_ns, kernel_ns, fault_ns; /* each is a part of the one before */
    double cpu_effect_ns;               /* on the elapsed time */
    double wait_ns, wait_effect_ns[CAUSE_COUNT];
    uint64_t samples;
    bool kernel_is_inferred;
    struct map locations, callees, kernel_callees; /* nanoseconds, by location or function */
    struct map wrappers; /* nanoseconds, by the library function that was seen to make the call */
    struct VECTOR(const struct probe *) probes;
    struct VECTOR(data_layout_id) layouts;
    struct VECTOR(const struct shared_line *) shared_lines;
    struct VECTOR(const struct wait_group *) waits; /* the worst first */
    struct {
        double time_ns, faults, transfers, transferred_bytes;
    } kernel_use; /* of its threads, while it ran */
    struct counted counted[RATIO_COUNT];
};

struct inquiry {
    const struct query *query;
    const struct store *store;
    struct timeline timeline;
    struct wait_groups waits;
    struct code_index *code;
    struct stack_cost *costs; /* by stack */
    struct map divided;       /* the functions whose loops are suspects of their own */
    struct VECTOR(struct suspect) suspects;
    struct map suspect_of_key;
    double effect_ns; /* of all suspects, and of waiting for a core */
    double runnable_ns, runnable_effect_ns;
};

void inquiry_open(struct inquiry *inquiry, const struct query *query);
/* Makes the suspects, anew. */
void inquiry_gather(struct inquiry *inquiry);
void inquiry_close(struct inquiry *inquiry);

double suspect_effect(const struct suspect *suspect);
/* Its hottest line, or 0. */
site_id suspect_site(const struct store *store, const struct suspect *suspect);
/* The key of the greatest value, or 0. */
uint64_t heaviest_key(const struct map *weights);
/* The innermost line of a location that is the program's own, or else its innermost. */
site_id location_program_site(const struct store *store, location_id location);
enum cause cause_of_wait(const struct wait_group *wait);
