#include "analysis/causes/software/stacks/kept_readings.h"

struct own_line {
    site_id site;
    location_id location;
    function_id routine;
};

/* Where the program's own functions call each other, two lines are all there is to know. */
struct brief_reading {
    struct own_line inner, caller;
    uint32_t whole; /* an index plus one, where there is more */
};

void kept_readings_open(struct kept_readings *kept, const struct store *store)
{
    *kept = (struct kept_readings){store, .places = xcalloc(stack_end(store), sizeof(uint32_t))};
    uint32_t count = 0;
    for (stack_id id = 1; id < stack_end(store); id++) {
        stack_id caller = stack_at(store, id)->caller;
        if (caller && caller + 1 != id && !kept->places[caller])
            kept->places[caller] = ++count;
    }
    kept->brief = xcalloc(count + 1, sizeof *kept->brief);
}

void kept_readings_free(struct kept_readings *kept)
{
    free(kept->places);
    free(kept->brief);
    vector_free(&kept->whole);
}

static struct stack_habit plain_habit(struct own_line line)
{
    return (struct stack_habit){
        .site = line.site, .location = line.location, .routine = line.routine};
}

void kept_readings_resume(const struct kept_readings *kept, stack_id stack,
                          struct stack_reading *reading)
{
    static const struct stack_reading none;
    const struct stack *stacks = stack_at(kept->store, 0);
    if (stack + 16 < stack_end(kept->store)) {
        __builtin_prefetch(&stacks[stacks[stack + 16].caller]);
        __builtin_prefetch(&kept->places[stacks[stack + 16].caller]);
        __builtin_prefetch(&kept->brief[kept->places[stacks[stack + 8].caller]]);
    }
    if (stacks[stack].caller + 1 == stack)
        return;
    const struct brief_reading *brief = &kept->brief[kept->places[stacks[stack].caller]];
    *reading = brief->whole ? kept->whole.items[brief->whole - 1] : none;
    if (!brief->whole) {
        reading->inner = plain_habit(brief->inner);
        reading->caller = plain_habit(brief->caller);
    }
}

static bool is_plain(const struct stack_habit *habit, struct own_line *line)
{
    *line = (struct own_line){habit->site, habit->location, habit->routine};
    struct stack_habit plain = plain_habit(*line);
    return habits_equal(habit, &plain);
}

void kept_readings_keep(struct kept_readings *kept, stack_id stack,
                        const struct stack_reading *reading)
{
    if (!kept->places[stack])
        return;
    struct brief_reading *brief = &kept->brief[kept->places[stack]];
    if (!reading->outer.site && !reading->repeated.site && !reading->is_beneath_library &&
        !reading->is_wrapped && is_plain(&reading->inner, &brief->inner) &&
        is_plain(&reading->caller, &brief->caller))
        return;
    vector_push(&kept->whole, *reading);
    brief->whole = (uint32_t)kept->whole.count;
}
