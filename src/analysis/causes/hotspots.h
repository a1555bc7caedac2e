/* A hotspot is a function or loop of the program's own, with all the evidence that a profile holds
 * on it: samples, waits, counters and emulations. Time in memcpy, malloc, the standard library and
 * the kernel is charged to the hotspot that called them.
 */
#pragma once

#include "analysis/causes/findings.h"
#include "analysis/causes/software/habit_groups.h"
#include "analysis/causes/threads/pace.h"
#include "analysis/code/loops.h"
#include "analysis/costs/ratios.h"
#include "analysis/waits/waits.h"
#include "analysis/whatif/edit.h"
#include "store/tables/causes/probe.h"
#include "store/tables/causes/shared_line.h"

struct ratio_amounts {
    struct amount numerator, denominator;
};

struct hotspot {
    function_id function;
    loop_id loop;
    const struct habit_group *habit; /* NULL unless it is the time of a habit, wherever that is */
    stack_id stack;                  /* the one with the most CPU time, or 0 */
    /* Its CPU time, the part of that in the kernel, and the part of that in page faults. */
    double cpu_ns, kernel_ns, fault_ns;
    double cpu_effect_ns; /* its share of the elapsed time; see threads/pace.h */
    double wait_ns, wait_effect_ns[CAUSE_COUNT];
    stack_id spin; /* where it waits longest, in MPI or OpenMP, for a thread that is not known */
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
    struct ratio_amounts counted[RATIO_COUNT];
    /* A function of a script has one hotspot for each cause of its CPU time, and one for waits. */
    bool is_script;
    enum cause script_cause;
    struct map libraries; /* nanoseconds of CAUSE_NATIVE, by module */
    bool extends_script;  /* it is native code of the program's own, which a script calls */
};

struct stack_cost {
    double cpu_ns, effect_ns;
    double spin_ns; /* in place of cpu_ns, where it only waits */
    uint64_t samples;
};

/* The hotspots of one query, and what is needed to find them. */
struct attribution {
    const struct query *query;
    const struct store *store;
    const struct timeline *timeline;
    struct pace pace;
    const struct idleness *idleness;
    const struct wait_groups *waits;
    struct code_index *code;
    struct stack_cost *costs;   /* by stack */
    struct blame *blames;       /* the same; see stack_blame() */
    uint32_t *hotspot_of_stack; /* counted from 1; 0 while not known */
    struct VECTOR(struct like_stacks) alike;
    uint32_t *alike_of_stack;       /* an index in those, plus one; 0 without CPU time */
    function_id *program_functions; /* by location: 0 while not known, else 1 more than the id */
    struct VECTOR(struct kernel_share) kernel_shares;
    enum cause *script_causes; /* see script_causes_find() */
    struct habit_groups habits;
    struct map divided; /* the functions whose loops are hotspots of their own */
    struct VECTOR(struct hotspot) hotspots;
    struct map joined;   /* by a function and a loop: those of the hotspot that it is a part of */
    struct map landings; /* by the locations of the call and the target */
    struct map hotspot_of_key;
    double effect_ns; /* of all hotspots, and of waiting for a core */
    double runnable_ns, runnable_effect_ns;
    struct {
        double elapsed_ns, busy_ns;
        bool is_idle;
    } service; /* if it is one: the effects then add up to `busy_ns` */
    /* The last hotspot whose cure was replayed. */
    const struct hotspot *edited;
    bool *edited_stacks;
    struct edit edit;
};

void attribution_open(struct attribution *attribution, const struct query *query);
/* Finds the hotspots. Call it again after adding to `divided` or `joined`. */
void attribution_gather(struct attribution *attribution);
void attribution_close(struct attribution *attribution);

static inline bool attribution_is_replayed(const struct attribution *attribution)
{
    return attribution->pace.schedule.elapsed_ns > 0;
}

/* Makes one if there is none yet, which may move the others. */
struct hotspot *hotspot_of_stack(struct attribution *attribution, stack_id stack);
/* False for an extension of the program's own, which is explained as any native code is. */
bool is_script_time(struct attribution *attribution, stack_id stack);
/* By stack, whether the hotspot runs or waits there. The caller frees it. */
bool *hotspot_stacks(const struct attribution *attribution, const struct hotspot *hotspot);
/* A wait's share of the elapsed time. */
double wait_effect(const struct attribution *attribution, const struct wait_group *wait);
/* The nanoseconds of elapsed time that its running and its waiting account for. */
double hotspot_effect(const struct hotspot *hotspot);
/* Its hottest line, or 0. */
site_id hotspot_site(const struct store *store, const struct hotspot *hotspot);
/* The key of the greatest value, or 0. */
uint64_t heaviest_key(const struct map *weights);
/* The innermost line of a location that is the program's own, or else its innermost. */
site_id location_program_site(const struct store *store, location_id location);
/* For a stack that spins in MPI or OpenMP. */
enum cause cause_of_spin(const struct store *store, stack_id stack);
enum cause cause_of_wait(const struct wait_group *wait);
