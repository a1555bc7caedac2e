#include "analysis/causes/software/gains_beside.h"

#include <math.h>

/* Of the time beside a habit, what goes with it. */
#define GAIN_BETWEEN_CALLS 0.65
#define GAIN_NEAR 0.4
#define GAIN_ELSEWHERE 0.22
/* Of a function's time: a habit with less does not slow the rest. */
#define OWNS_FUNCTION 0.3

/* The time of each group under each loop, function or line, and the group that has most. */
struct owners {
    struct map group_ns, chief;
};

static void owners_free(struct owners *owners)
{
    map_free(&owners->group_ns);
    map_free(&owners->chief);
}

static double owned_ns(const struct owners *owners, uint64_t place, uint64_t group)
{
    return (double)map_value(&owners->group_ns, hash_mix(place, group));
}

static void owners_add(struct owners *owners, uint64_t place, uint32_t group, double ns)
{
    map_insert(&owners->group_ns, hash_mix(place, group))->value += (uint64_t)ns;
    uint64_t *chief = &map_insert(&owners->chief, place)->value;
    if (!*chief || owned_ns(owners, place, group) > owned_ns(owners, place, *chief))
        *chief = group;
}

/* The part of a stack's time that goes when a habit beside it goes. */
static double gain_beside(const struct store *store, const struct stack_habit *stack,
                          enum habit habit, bool is_near)
{
    /* Each system call leaves the caches and the branch predictor cold. */
    if (habit == HABIT_FLUSH || habit == HABIT_TRANSFER)
        return stack->is_in_kernel ? 0 : GAIN_NEAR;
    if (stack->habit)
        return stack->habit == HABIT_NEEDED && is_near && !stack->is_in_kernel ? GAIN_NEAR : 0;
    /* The loop that appends the items stays as it is. */
    if (habit == HABIT_GROW && stack_habit_language(store, stack) != LANGUAGE_FORTRAN)
        return GAIN_ELSEWHERE;
    /* Fortran fills, copies and describes each array that it allocates. */
    if (stack_habit_language(store, stack) == LANGUAGE_FORTRAN &&
        (habit == HABIT_ALLOCATE || habit == HABIT_TEMPORARY))
        return is_near || stack->is_in_short_body ? GAIN_BETWEEN_CALLS : GAIN_NEAR;
    return !is_near ? GAIN_ELSEWHERE : stack->is_in_short_body ? GAIN_BETWEEN_CALLS : GAIN_NEAR;
}

void gains_beside_add(struct habit_groups *groups, const struct store *store,
                      const struct stack_habits *habits, const double *cpu_ns)
{
    if (!groups->all.count)
        return;
    AUTO(map_free) struct map routine_ns = {0};
    AUTO(owners_free) struct owners of_body = {0}, of_line = {0}, of_routine = {0};
    vector_for_each (class, &habits->classes)
        if (class->habit.site)
            map_insert(&routine_ns, class->habit.routine)->value += (uint64_t) class->cpu_ns;
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack_habit *stack = habit_of_stack(habits, id);
        uint32_t group = groups->group_of_stack[id];
        double ns = cpu_ns[id];
        if (!group)
            continue;
        owners_add(&of_routine, stack->routine, group, ns);
        owners_add(&of_line, site_line_key(store, stack->site), group, ns);
        if (stack->body)
            owners_add(&of_body, stack->body, group, ns);
        if (stack->caller_body && stack->body == map_key_pair(stack->routine, 0))
            owners_add(&of_body, stack->caller_body, group, ns);
    }
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack_habit *stack = habit_of_stack(habits, id);
        if (!stack->body)
            continue;
        double all_ns = (double)map_value(&routine_ns, stack->routine);
        uint64_t near = map_value(&of_body.chief, stack->body)
                            ?: map_value(&of_line.chief, site_line_key(store, stack->site));
        uint64_t owner = near ?: map_value(&of_routine.chief, stack->routine);
        if (!owner || owner == groups->group_of_stack[id] ||
            fmax(owned_ns(&of_body, stack->body, owner),
                 owned_ns(&of_routine, stack->routine, owner)) < OWNS_FUNCTION * all_ns)
            continue;
        struct habit_group *group = &groups->all.items[owner - 1];
        bool is_taken = groups->group_of_stack[id] && !stack->habit;
        group->beside_ns +=
            is_taken ? 0 : cpu_ns[id] * gain_beside(store, stack, group->habit, near);
    }
}
