/* Adds the stacks' habits up into groups, each of which one kind of edit would cure. A group holds
 * a habit wherever a module has it, with what follows from it: the destructors of copies, the page
 * faults of fresh memory, the loop around a search. */
#pragma once

#include "analysis/causes/software/habit.h"
#include "analysis/code/code_index.h"

/* A line of the program's, and the habit's time under it. */
struct habit_line {
    site_id site;
    stack_id stack; /* the heaviest */
    function_id routine;
    const char *call; /* what it calls most, or NULL */
    double cpu_ns;
    double direct_ns; /* of that, without what only follows from the habit */
};

struct habit_group {
    enum habit habit;
    double cpu_ns;
    double library_ns, release_ns, fault_ns; /* parts of that; the first holds the second */
    double beside_ns; /* no part of it: what the code around it gains when it goes */
    bool handles_text;
    struct saving removed_ns;
    struct VECTOR(struct habit_line) lines; /* the chief first */
};

struct habit_groups {
    struct VECTOR(struct habit_group) all;
    uint32_t *group_of_stack; /* its index plus one, or 0 */
};

/* `cpu_ns` is by stack. `locks_are_contended` leaves locks to the analysis of waits. */
void habit_groups_find(struct habit_groups *groups, const struct query *query,
                       struct code_index *code, const double *cpu_ns, bool locks_are_contended);
void habit_groups_free(struct habit_groups *groups);
