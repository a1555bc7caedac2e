#include "analysis/causes/software/stacks/stack_habits.h"

#include "analysis/causes/evidence/kernel_time.h"
#include "analysis/causes/software/code_signs.h"
#include "analysis/causes/software/libraries.h"
#include "analysis/causes/software/stacks/kept_readings.h"
#include "analysis/causes/software/stacks/line_habits.h"
#include "analysis/causes/software/stacks/unoptimised.h"
#include "base/text/lines.h"
#include "query/origin.h"
#include "query/own_code.h"

enum {
    DEEPEST_SEARCH = 32 /* frames */
};

static bool is_sort(enum habit habit)
{
    return habit == HABIT_SORT || habit == HABIT_SORT_FOR_PART || habit == HABIT_SORT_BY_POINTER;
}

/* Notes a function that the program's innermost line so far calls for the same result each time. */
static void note_repeated_call(struct habit_reader *reader, struct stack_reading *reading,
                               const char *name)
{
    const struct stack_habit *at = &reading->inner;
    if (!at->site || at->call || !reader_is_hot(reader, at->location))
        return;
    const char *called = reader_signs_at(reader, site_at(reader->store, at->site))->repetition.call;
    if (!*called)
        return;
    AUTO_FREE char *plain = name_as_called(name);
    if (!text_ends_with(plain, called))
        return;
    reading->repeated = *at;
    reading->repeated.habit = HABIT_CALL_AGAIN;
    reading->repeated.call = name;
}

static void enter_library(struct habit_reader *reader, struct stack_reading *reading,
                          enum habit habit, const char *name)
{
    struct stack_habit *at = &reading->inner;
    bool outranks = habit_kind(habit)->rank > habit_kind(at->habit)->rank;
    /* Needed work, such as remove_if or nth_element, may search and sort on its way. */
    outranks &= at->habit != HABIT_NEEDED || (habit != HABIT_SEARCH && habit != HABIT_SORT);
    /* The outermost name is the one that the line's author wrote, but for << std::endl. */
    if (!at->call ||
        (outranks && (habit == HABIT_FLUSH || habit_kind(habit)->traits & TRAIT_NAMES_TYPE)))
        at->call = name;
    if (outranks)
        at->habit = habit_at_line(reader, reading, habit, name);
}

static void read_site(struct habit_reader *reader, struct stack_reading *reading,
                      location_id location, site_id id)
{
    const struct store *store = reader->store;
    function_id function = site_at(store, id)->function;
    const struct function_traits *traits = reader_traits(reader, function);
    struct stack_habit *inner = &reading->inner;
    note_repeated_call(reader, reading, text_at(store, function_at(store, function)->name));
    if (!reader->is_own[id] || traits->is_library || reading->is_beneath_library) {
        /* Beneath their entries, the kernel's and the allocator's names say nothing of the program.
         */
        if (!inner->is_in_kernel && !inner->is_in_allocator)
            enter_library(reader, reading, reader_habit_of(reader, function),
                          text_at(store, function_at(store, function)->name));
        /* A sort only moves its items. Copies are for a comparison that takes them by value. */
        if (is_sort(inner->habit) && !inner->is_in_kernel &&
            inner->habit != HABIT_SORT_BY_POINTER &&
            (traits->is_allocator || (traits->copies && traits->handles_text))) {
            inner->habit = HABIT_COPY;
            inner->call = traits->copies ? function_name(store, function) : "its comparison";
        }
        inner->moves_bytes |= reader_habit_of(reader, function) == HABIT_BLOCK_COPY;
        reading->is_beneath_library |= traits->is_allocator || traits->hides_callees;
        inner->handles_text |= traits->handles_text;
        inner->hashes |= traits->hashes;
        inner->converts_digits |= traits->converts_digits;
        inner->is_in_allocator |= traits->is_allocator;
        inner->is_in_kernel |= function_stands_for_kernel(store, function);
        return;
    }
    bool is_inlined = inner->site && inner->location == location && site_at(store, id)->inlined_at;
    if (habit_kind(inner->habit)->traits & TRAIT_CALLS_BACK && inner->site)
        reading->outer = *inner;
    /* A std::function may hold a whole task. Only its own code, if that is little, is the call's.
     */
    else if (reading->outer.habit == HABIT_INDIRECT && !is_inlined)
        reading->outer = (struct stack_habit){0};
    if (reading->is_wrapped ? !traits->wraps_allocator : !is_inlined || traits->wraps_allocator)
        reading->caller = *inner;
    reading->is_wrapped = traits->wraps_allocator;
    *inner = (struct stack_habit){
        .site = id, .location = location, .routine = is_inlined ? inner->routine : function};
}

static void read_location(struct habit_reader *reader, struct stack_reading *reading,
                          location_id location)
{
    const struct store *store = reader->store;
    reader->sites.count = 0;
    for (site_id id = location_at(store, location)->site; id; id = site_at(store, id)->inlined_at)
        vector_push(&reader->sites, id);
    while (reader->sites.count)
        read_site(reader, reading, location, reader->sites.items[--reader->sites.count]);
}

/* Takes a call out of the program's code by the name that its instruction gives. */
static void read_call(struct habit_reader *reader, struct stack_reading *reading, location_id call,
                      location_id callee)
{
    const struct store *store = reader->store;
    if (reading->inner.location != call || !reader_is_hot(reader, call) ||
        !location_at(store, call)->is_call)
        return;
    function_id function = location_outer_function(store, callee);
    if (function_is_kernel(store, function) || function_origin(store, function) != ORIGIN_SYSTEM)
        return;
    const char *name = called_name(reader->code, call);
    enum habit habit = name ? habit_of_name(name) : HABIT_NONE;
    if (name)
        note_repeated_call(reader, reading, name);
    /* Library code moves memory for many reasons. */
    if (habit && (habit != HABIT_SHIFT || !reading->inner.call))
        enter_library(reader, reading, habit, name);
}

static struct stack_habit blame_caller(const struct stack_reading *reading, enum habit habit,
                                       const char *call)
{
    struct stack_habit blamed = reading->inner;
    blamed.habit = habit;
    blamed.call = call;
    blamed.site = reading->caller.site;
    blamed.location = reading->caller.location;
    blamed.routine = reading->caller.routine;
    return blamed;
}

/* The loops that a library has within a line, as to fill a container, do not repeat that line. */
static bool line_is_outside_loops(struct habit_reader *reader, const struct stack_habit *at)
{
    const struct site *site = site_at(reader->store, at->site);
    return !site->inlined_at && reader_signs_at(reader, site)->is_outside_loops;
}

static bool calls_itself(const struct store *store, stack_id id)
{
    const struct stack *stack = stack_at(store, id);
    return stack->caller &&
           location_outer_function(store, stack->location) ==
               location_outer_function(store, stack_at(store, stack->caller)->location);
}

/* Whether the code shows that no loop or recursion lies around a line of a stack, in any caller. */
static bool happens_once(struct habit_reader *reader, stack_id stack, const struct stack_habit *at)
{
    const struct store *store = reader->store;
    bool is_reached = false;
    for (unsigned depth = 0; stack; stack = stack_at(store, stack)->caller) {
        location_id here = stack_at(store, stack)->location;
        if (++depth > DEEPEST_SEARCH ||
            (is_reached && location_outer_function(store, here) == at->routine))
            return false;
        if (!is_reached && here == at->location) {
            is_reached = true;
            if (!is_outside_loops(reader->code, here) && !line_is_outside_loops(reader, at))
                return false;
        } else if (is_reached &&
                   (reader->is_own[location_at(store, here)->site]
                        ? !is_outside_loops(reader->code, here) || calls_itself(store, stack)
                        : loop_at(reader->code, here))) {
            return false;
        }
    }
    return location_at(store, at->location)->address;
}

/* Whether work beneath a repeated call would go if the call were made once. Random numbers and
 * input differ each time; a copy, or a habit that is to be hoisted, has a more telling cure; and
 * what is freed follows whichever made it. */
static bool goes_with_call(const struct stack_habit *work)
{
    enum habit habit = work->habit;
    enum cure cure = habit_kind(habit)->cure;
    bool is_reducing = habit == HABIT_REDUCE || habit == HABIT_REDUCE_AGAIN ||
                       habit == HABIT_CLEAR || habit == HABIT_MATHS || habit == HABIT_MATHS_AGAIN;
    return is_reducing ||
           (habit != HABIT_RANDOM && habit != HABIT_THROW && habit != HABIT_INDIRECT &&
            habit != HABIT_RELEASE && cure != CURE_BATCH_CALLS && cure != CURE_AVOID_COPY &&
            cure != CURE_HOIST && cure != CURE_OPTIMISE_BUILD);
}

/* Whether a comparison that has this habit derives something from its items. */
static bool makes_key(const struct stack_habit *comparison)
{
    enum habit habit = comparison->habit;
    enum cure cure = habit_kind(habit)->cure;
    return cure == CURE_CHEAPER_CALL || cure == CURE_HOIST || habit == HABIT_JOIN ||
           habit == HABIT_SUBSTRING || habit == HABIT_TREE || habit == HABIT_HASH ||
           (habit == HABIT_COPY && comparison->call && text_ends_with(comparison->call, "case"));
}

static struct stack_habit conclude_stack(struct habit_reader *reader,
                                         const struct stack_reading *reading, stack_id stack)
{
    location_id leaf = stack_at(reader->store, stack)->location;
    struct stack_habit inner = reading->inner, outer = reading->outer;
    bool is_readable = inner.site && reader_is_hot(reader, leaf) && !inner.is_in_kernel;
    bool is_tiny = is_readable && is_tiny_function(reader->code, leaf);
    inner.habit = inner.habit == HABIT_CONSTRUCT ? HABIT_ALLOCATE : inner.habit;
    /* What is dropped and moves bytes is a drain, which closes its gap. */
    if (inner.habit == HABIT_RELEASE && inner.moves_bytes && !inner.is_in_allocator)
        inner.habit = HABIT_SHIFT;
    /* Allocating is what a call such as new_node(size) is made for. */
    bool only_allocates =
        reading->repeated.habit && inner.is_in_allocator &&
        (inner.site == reading->repeated.site || is_outside_loops(reader->code, inner.location));
    if (reading->repeated.habit && !is_tiny && !only_allocates && goes_with_call(&inner) &&
        !happens_once(reader, stack, &reading->repeated)) {
        struct stack_habit repeated = reading->repeated;
        repeated.is_in_allocator = inner.is_in_allocator;
        return repeated;
    }
    if (inner.habit == HABIT_HASH && inner.site && reader_is_hot(reader, inner.location))
        inner.has_literal_key =
            reader_signs_at(reader, site_at(reader->store, inner.site))->repetition.has_literal_key;
    if (inner.is_in_allocator && reading->is_wrapped && reading->caller.site)
        return blame_caller(reading, inner.habit, inner.call);
    if (outer.habit == HABIT_INDIRECT && (!is_tiny || inner.location != leaf))
        outer.habit = HABIT_NONE;
    /* A lazy iterator works its items out as it is reduced, and then there is no container. */
    if (outer.habit == HABIT_REDUCE_AGAIN && is_readable && inner.location != outer.location &&
        loop_at(reader->code, inner.location))
        outer.habit = HABIT_NONE;
    if (is_sort(outer.habit) && makes_key(&inner)) {
        outer.habit = HABIT_SORT_KEY;
        return outer;
    }
    /* What a callback compares or frees is the outer call's. What it copies or computes is not. */
    enum cure cure = habit_kind(inner.habit)->cure;
    if (outer.habit &&
        (habit_kind(inner.habit)->rank <= RANK_ALLOCATOR || inner.habit == HABIT_RELEASE ||
         (outer.habit == HABIT_GROW && cure == CURE_AVOID_COPY))) {
        outer.is_in_allocator = inner.is_in_allocator;
        outer.handles_text |= inner.handles_text;
        return outer;
    }
    /* The copies that a comparison makes may be on the way to its keys. */
    if (is_sort(outer.habit))
        inner.routine = outer.routine;
    if (inner.habit || !is_readable || inner.location != leaf)
        return inner;
    if (is_tiny && reading->caller.site)
        return blame_caller(reading, HABIT_TINY_CALL, function_name(reader->store, inner.routine));
    inner.habit = habit_of_statement(reader, reading);
    bool is_written_out =
        inner.habit && inner.habit != HABIT_TEMPORARY && inner.habit != HABIT_GROW;
    inner.call = inner.habit == HABIT_RECOMPUTE ? "its calls of itself"
                 : is_written_out               ? "a loop of its own"
                                                : NULL;
    inner.habit = inner.habit ?: habit_of_instructions(reader->code, leaf);
    return inner;
}

static uint64_t body_of(struct habit_reader *reader, const struct stack_habit *at)
{
    if (!at->site || !reader_is_hot(reader, at->location))
        return 0;
    loop_id loop = loop_at(reader->code, at->location);
    return loop ? map_key_pair(0, loop) : map_key_pair(at->routine, 0);
}

static struct stack_habit read_leaf(struct habit_reader *reader,
                                    const struct stack_reading *reading, stack_id stack)
{
    struct stack_habit leaf = conclude_stack(reader, reading, stack);
    leaf.body = body_of(reader, &leaf);
    leaf.is_in_short_body = leaf.body && has_short_body(reader->code, leaf.location);
    leaf.caller_body = leaf.site ? body_of(reader, &reading->caller) : 0;
    /* The first printf makes the allocator merge all that was freed before. */
    bool needs_repeating = (leaf.habit == HABIT_FORMAT && leaf.is_in_allocator) ||
                           habit_kind(leaf.habit)->traits & TRAIT_LAST_RESORT ||
                           (leaf.habit == HABIT_ALLOCATE && !leaf.is_in_allocator) ||
                           (leaf.habit == HABIT_RELEASE && leaf.is_in_kernel);
    if (needs_repeating && reader_is_hot(reader, leaf.location) &&
        happens_once(reader, stack, &leaf))
        leaf.habit = HABIT_NEEDED;
    return leaf;
}

/* Joins the last class at its location, or begins another. */
static uint32_t classify(struct stack_habits *habits, uint32_t *last, struct stack_class own)
{
    struct stack_class *known = &habits->classes.items[*last];
    if (!*last || !habits_equal(&known->habit, &own.habit)) {
        vector_push(&habits->classes, own);
        return *last = (uint32_t)habits->classes.count - 1;
    }
    known->cpu_ns += own.cpu_ns;
    if (own.heaviest_ns > known->heaviest_ns) {
        known->heaviest = own.heaviest;
        known->heaviest_ns = own.heaviest_ns;
    }
    return *last;
}

/* Stacks lie all over the program, so each step from one to its names would miss the caches. */
static void fetch_ahead(const struct habit_reader *reader, const struct stack_habits *habits,
                        const uint32_t *last_class, stack_id id)
{
    const struct store *store = reader->store;
    if (id + 12 >= stack_end(store))
        return;
    location_id far = stack_at(store, id + 12)->location, near = stack_at(store, id + 6)->location;
    __builtin_prefetch(location_at(store, far));
    __builtin_prefetch(&reader->location_ns[far]);
    __builtin_prefetch(&last_class[far]);
    __builtin_prefetch(site_at(store, location_at(store, near)->site));
    __builtin_prefetch(&habits->classes.items[last_class[near]]);
    __builtin_prefetch(&habits->classes.items[last_class[near]].cpu_ns);
}

void stack_habits_find(struct stack_habits *habits, const struct store *store,
                       struct code_index *code, const double *cpu_ns)
{
    AUTO(habit_reader_close) struct habit_reader reader;
    habit_reader_open(&reader, store, code, cpu_ns);
    AUTO(kept_readings_free) struct kept_readings kept;
    kept_readings_open(&kept, store);
    *habits = (struct stack_habits){.class_of_stack = xcalloc(stack_end(store), sizeof(uint32_t))};
    vector_push(&habits->classes, (struct stack_class){0});
    AUTO_FREE uint32_t *last_class = xcalloc(location_end(store), sizeof *last_class);
    struct stack_reading reading = {0};
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        fetch_ahead(&reader, habits, last_class, id);
        kept_readings_resume(&kept, id, &reading);
        if (stack->caller)
            read_call(&reader, &reading, stack_at(store, stack->caller)->location, stack->location);
        read_location(&reader, &reading, stack->location);
        kept_readings_keep(&kept, id, &reading);
        if (cpu_ns[id] > 0)
            habits->class_of_stack[id] =
                classify(habits, &last_class[stack->location],
                         (struct stack_class){read_leaf(&reader, &reading, id), stack->location, id,
                                              cpu_ns[id], cpu_ns[id]});
    }
    mark_unoptimised(&reader, habits);
}

void stack_habits_free(struct stack_habits *habits)
{
    vector_free(&habits->classes);
    free(habits->class_of_stack);
}
