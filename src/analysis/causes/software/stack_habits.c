#include "analysis/causes/software/stack_habits.h"

#include "analysis/causes/software/code_signs.h"
#include "analysis/causes/software/libraries.h"
#include "analysis/causes/software/source_signs.h"
#include "base/text/lines.h"
#include "query/origin.h"
#include "query/own_code.h"
#include "store/tables/causes/probe.h"
#include "store/tables/property.h"

/* Code and source are read only for locations with this share of the CPU time. */
#define WORTH_DECODING 0.002
/* Of a module's time, that in calls which an optimiser would have removed. */
#define SIGN_OF_NO_OPTIMISER 0.04

enum {
    DEEPEST_SEARCH = 32 /* frames */
};

struct function_traits {
    enum habit habit;
    bool is_known, is_library, is_allocator, wraps_allocator, handles_text, copies, hashes,
        converts_digits;
    bool hides_callees; /* whatever they are named, they are a library's too */
};

/* What is known of a stack after its frames so far, from the root. */
struct stack_reading {
    struct stack_habit inner;  /* at the program's innermost line */
    struct stack_habit outer;  /* a library call further out, which called that line back */
    struct stack_habit caller; /* the line that called its function, passing over xmalloc's kind */
    struct stack_habit repeated; /* a line further out that makes the same call each time */
    bool is_beneath_library;
    bool is_wrapped; /* that function is of xmalloc's kind */
};

struct habit_reader {
    const struct store *store;
    struct code_index *code;
    struct function_traits *functions;
    bool *is_own;        /* by site */
    double *location_ns; /* with callees */
    double least_ns;
    struct VECTOR(site_id) sites;
    struct map signs;       /* struct source_signs, by file and line */
    struct map recurrences; /* one more than what recurrence_of_call() found in a caller */
};

static const struct function_traits *traits_of(struct habit_reader *reader, function_id function)
{
    struct function_traits *traits = &reader->functions[function];
    if (traits->is_known)
        return traits;
    const struct store *store = reader->store;
    const char *name = text_at(store, function_at(store, function)->name);
    *traits = (struct function_traits){.is_known = true,
                                       .is_allocator = name_is_allocator(name) &&
                                                       !function_is_kernel(store, function),
                                       .wraps_allocator = name_wraps_allocator(name),
                                       .handles_text = name_handles_text(name),
                                       .hashes = name_hashes(name),
                                       .converts_digits = name_converts_digits(name)};
    /* An imported profile may have nothing but names to tell the C library by. */
    const struct function *row = function_at(store, function);
    bool is_bare =
        !row->file && !strstr(name, "::") && (!row->module || text_starts_with(name, "_gfortran_"));
    enum habit habit = is_bare ? habit_of_name(name) : HABIT_NONE;
    traits->hides_callees = habit && !(habit_kind(habit)->traits & TRAIT_CALLS_BACK);
    traits->copies = function_copies_object(store, function);
    traits->is_library = habit || traits->is_allocator || traits->copies;
    return traits;
}

static enum habit habit_of_function(struct habit_reader *reader, function_id function)
{
    struct function_traits *traits = &reader->functions[function];
    if (traits->habit)
        return traits->habit == HABIT_COUNT ? HABIT_NONE : traits->habit;
    const struct store *store = reader->store;
    const char *name = text_at(store, function_at(store, function)->name);
    enum habit habit = habit_of_name(name);
    bool copies = function_copies_object(store, function) || name_clones_object(name);
    if (function_is_kernel(store, function))
        habit = habit == HABIT_FAULT ? habit : HABIT_NONE;
    else if (copies && habit != HABIT_REFERENCE_COUNT && habit != HABIT_THROW &&
             habit != HABIT_CHECKED_BUILD && habit != HABIT_COMPILE)
        habit = HABIT_COPY;
    else if (habit == HABIT_ALLOCATE &&
             (strstr(text_at(store, function_at(store, function)->signature),
                     "vector(unsigned long") ||
              strstr(name, "from_elem")))
        habit = HABIT_CONSTRUCT;
    else if ((habit == HABIT_TREE || habit == HABIT_HASH) &&
             strstr(text_at(store, function_at(store, function)->signature),
                    "(std::initializer_list<"))
        habit = HABIT_BUILD_TABLE;
    traits->habit = habit ?: HABIT_COUNT;
    return habit;
}

static bool is_hot(const struct habit_reader *reader, location_id location)
{
    return reader->location_ns[location] >= reader->least_ns;
}

static const struct source_signs *signs_at(struct habit_reader *reader, const struct site *site)
{
    struct map_entry *entry = map_insert(&reader->signs, map_key_pair(site->file, site->line));
    if (!entry->pointer) {
        struct source_signs signs = source_signs_at(reader->code, site);
        entry->pointer = xmemdup(&signs, sizeof signs);
    }
    return entry->pointer;
}

/* Fortran has one statement for all I/O, and allocates where the source does not say so. */
static enum habit refine_fortran(enum habit habit, const struct source_signs *signs)
{
    if (habit == HABIT_FORTRAN_IO)
        return signs->is_formatted ? habit : HABIT_PIECES;
    if (habit != HABIT_ALLOCATE || signs->names_allocation)
        return habit;
    return signs->appends_to_itself ? HABIT_GROW : HABIT_TEMPORARY;
}

static enum habit refine_by_source(enum habit habit, const struct source_signs *signs)
{
    switch (habit) {
    case HABIT_SHIFT:
        return signs->appends_range ? HABIT_NEEDED : habit;
    case HABIT_SEARCH: /* libraries build filters on their searches */
        return signs->names_search ? habit : HABIT_NONE;
    case HABIT_COMPARE:
        return signs->orders_texts ? HABIT_NEEDED : habit;
    case HABIT_NEEDED:
        return signs->takes_nth ? HABIT_MEASURE : habit;
    case HABIT_SORT:
    case HABIT_SORT_BY_POINTER:
        return signs->adds_or_takes_item   ? HABIT_SORT_ADDED
               : signs->sorts_same_items   ? HABIT_SORT_AGAIN
               : signs->uses_part_of_order ? HABIT_SORT_FOR_PART
                                           : habit;
    case HABIT_TREE:
    case HABIT_HASH:
        return signs->repetition.has_same_key ? HABIT_SAME_KEY : habit;
    default:
        return signs->is_fortran ? refine_fortran(habit, signs) : habit;
    }
}

static bool is_sort(enum habit habit)
{
    return habit == HABIT_SORT || habit == HABIT_SORT_FOR_PART || habit == HABIT_SORT_BY_POINTER;
}

/* Whether an inlined loop through a container lies within another loop, in its own function or in
 * the caller. With `for_each_item` that one must go through a container too, and so be no mere
 * repetition. */
static bool is_repeated(struct habit_reader *reader, const struct stack_reading *reading,
                        bool for_each_item)
{
    const struct stack_habit *around = &reading->inner;
    loop_id loop = loop_at(reader->code, around->location);
    loop = loop ? loop_get(reader->code, loop)->parent : 0;
    if (!loop && reading->caller.site)
        loop = loop_at(reader->code, (around = &reading->caller)->location);
    if (!loop || !for_each_item)
        return loop;
    struct site header = *site_at(reader->store, around->site);
    header.line = loop_get(reader->code, loop)->line;
    return signs_at(reader, &header)->is_for_each;
}

/* Arguments that come from a function's parameters recur as its caller's do. */
static enum recurrence recurrence_of_call(struct habit_reader *reader,
                                          const struct stack_reading *reading,
                                          const struct maths_call *call)
{
    const struct site *site = site_at(reader->store, reading->inner.site);
    site_id caller = site->inlined_at ?: reading->caller.site;
    if (!call->parameters || call->arguments || !caller)
        return call->arguments;
    struct map_entry *entry = map_insert(
        &reader->recurrences, map_key_pair(caller, site->function ^ call->parameters << 16));
    if (!entry->value) {
        AUTO(passage_free) struct passage passage = {0};
        AUTO_FREE char *called = name_plain(function_name(reader->store, site->function));
        entry->value = 1;
        if (passage_read(&passage, reader->code, site_at(reader->store, caller)))
            entry->value += recurrence_of_arguments(&passage, called, call->parameters);
    }
    return (enum recurrence)(entry->value - 1);
}

/* A mathematical function is needed unless the source shows that its arguments recur. */
static enum habit refine_maths(struct habit_reader *reader, const struct stack_reading *reading,
                               const struct source_signs *signs, enum habit habit, const char *name)
{
    enum recurrence least = RECURS_IN_EACH_TURN;
    bool is_seen = false, is_whole_power = habit == HABIT_POWER;
    for (size_t i = 0; i < MOST_MATHS_CALLS && *signs->repetition.maths[i].stem; i++) {
        const struct maths_call *call = &signs->repetition.maths[i];
        if (!strstr(name, call->stem))
            continue;
        enum recurrence own = recurrence_of_call(reader, reading, call);
        least = LESSER(least, own);
        is_seen = true;
        is_whole_power &= !call->has_fractional_power;
    }
    least = is_seen ? least : RECURS_NEVER;
    if (is_whole_power && least != RECURS_IN_EACH_TURN)
        return HABIT_POWER;
    return least == RECURS_NEVER       ? HABIT_NEEDED
           : least == RECURS_REGULARLY ? HABIT_MATHS
                                       : HABIT_MATHS_AGAIN;
}

/* Tells apart, by the program's line, the habits that have one entry point. */
static enum habit refine(struct habit_reader *reader, const struct stack_reading *reading,
                         enum habit habit, const char *name)
{
    const struct stack_habit *at = &reading->inner;
    bool is_readable = at->site && is_hot(reader, at->location);
    const struct site *site = site_at(reader->store, at->site);
    if (habit == HABIT_COMPARE_BYTES)
        habit = is_readable && site->line && loop_at(reader->code, at->location) ? HABIT_COMPARE
                                                                                 : HABIT_NEEDED;
    if (habit == HABIT_SHIFT &&
        language_of_file(text_at(reader->store, site->file)) == LANGUAGE_FORTRAN)
        return HABIT_BLOCK_COPY;
    if (!is_readable)
        return habit == HABIT_EXTREME ? HABIT_REDUCE : habit == HABIT_MATHS ? HABIT_NEEDED : habit;
    const struct source_signs *signs = signs_at(reader, site);
    if (habit == HABIT_EXTREME && signs->adds_or_takes_item)
        return HABIT_SORT_ADDED;
    if (habit == HABIT_REDUCE || habit == HABIT_EXTREME)
        return is_repeated(reader, reading, habit == HABIT_REDUCE) ? HABIT_REDUCE_AGAIN
                                                                   : HABIT_REDUCE;
    if (habit == HABIT_MATHS || (habit == HABIT_POWER && signs->is_at_hand))
        return refine_maths(reader, reading, signs, habit, name);
    return signs->is_at_hand ? refine_by_source(habit, signs) : habit;
}

/* Notes a function that the program's innermost line so far calls for the same result each time. */
static void note_repeated_call(struct habit_reader *reader, struct stack_reading *reading,
                               const char *name)
{
    const struct stack_habit *at = &reading->inner;
    if (!at->site || at->call || !is_hot(reader, at->location))
        return;
    const char *called = signs_at(reader, site_at(reader->store, at->site))->repetition.call;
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
        at->habit = refine(reader, reading, habit, name);
}

static void read_site(struct habit_reader *reader, struct stack_reading *reading,
                      location_id location, site_id id)
{
    const struct store *store = reader->store;
    function_id function = site_at(store, id)->function;
    const struct function_traits *traits = traits_of(reader, function);
    struct stack_habit *inner = &reading->inner;
    note_repeated_call(reader, reading, text_at(store, function_at(store, function)->name));
    if (!reader->is_own[id] || traits->is_library || reading->is_beneath_library) {
        /* Beneath their entries, the kernel's and the allocator's names say nothing of the program.
         */
        if (!inner->is_in_kernel && !inner->is_in_allocator)
            enter_library(reader, reading, habit_of_function(reader, function),
                          text_at(store, function_at(store, function)->name));
        /* A sort only moves its items. Copies are for a comparison that takes them by value. */
        if (is_sort(inner->habit) && !inner->is_in_kernel &&
            inner->habit != HABIT_SORT_BY_POINTER &&
            (traits->is_allocator || (traits->copies && traits->handles_text))) {
            inner->habit = HABIT_COPY;
            inner->call = traits->copies ? function_name(store, function) : "its comparison";
        }
        inner->moves_bytes |= habit_of_function(reader, function) == HABIT_BLOCK_COPY;
        reading->is_beneath_library |= traits->is_allocator || traits->hides_callees;
        inner->handles_text |= traits->handles_text;
        inner->hashes |= traits->hashes;
        inner->converts_digits |= traits->converts_digits;
        inner->is_in_allocator |= traits->is_allocator;
        inner->is_in_kernel |= function_is_kernel(store, function) ||
                               function_is_marker(store, function, MARKER_KERNEL);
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
    if (reading->inner.location != call || !is_hot(reader, call) ||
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

/* A loop that a Fortran compiler made for a call packs an argument, and one that it made for
 * a = [a, x] copies the array to grow it. */
static enum habit habit_of_statement(struct habit_reader *reader, const struct stack_habit *at)
{
    const struct site *site = site_at(reader->store, at->site);
    const struct source_signs *signs = signs_at(reader, site);
    if (signs->is_in_search)
        return HABIT_SEARCH;
    if (signs->walks_list)
        return HABIT_WALK;
    if (signs->sorts_by_neighbours)
        return HABIT_SORT_BY_HAND;
    if (signs->picks_least_left)
        return HABIT_SORT_ADDED;
    if (signs->shifts_items)
        return HABIT_SHIFT;
    if (signs->repetition.adds_up_the_same)
        return HABIT_REDUCE_AGAIN;
    loop_id loop = signs->is_fortran ? loop_at(reader->code, at->location) : 0;
    if (loop && name_reduces_array(signs->repetition.call))
        return HABIT_REDUCE_AGAIN;
    if (!loop || loop_get(reader->code, loop)->line != site->line)
        return HABIT_NONE;
    return signs->is_call ? HABIT_TEMPORARY : signs->appends_to_itself ? HABIT_GROW : HABIT_NONE;
}

/* The loops that a library has within a line, as to fill a container, do not repeat that line. */
static bool line_is_outside_loops(struct habit_reader *reader, const struct stack_habit *at)
{
    const struct site *site = site_at(reader->store, at->site);
    return !site->inlined_at && signs_at(reader, site)->is_outside_loops;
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
 * input differ each time; a copy, or a habit that is to be hoisted, has a more telling cure. */
static bool goes_with_call(const struct stack_habit *work)
{
    enum habit habit = work->habit;
    enum cure cure = habit_kind(habit)->cure;
    bool is_reducing = habit == HABIT_REDUCE || habit == HABIT_REDUCE_AGAIN ||
                       habit == HABIT_CLEAR || habit == HABIT_MATHS || habit == HABIT_MATHS_AGAIN;
    return is_reducing ||
           (habit != HABIT_RANDOM && habit != HABIT_THROW && habit != HABIT_INDIRECT &&
            cure != CURE_BATCH_CALLS && cure != CURE_AVOID_COPY && cure != CURE_HOIST &&
            cure != CURE_OPTIMISE_BUILD);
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
    bool is_readable = inner.site && is_hot(reader, leaf) && !inner.is_in_kernel;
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
        !happens_once(reader, stack, &reading->repeated))
        return reading->repeated;
    if (inner.habit == HABIT_HASH && inner.site && is_hot(reader, inner.location))
        inner.has_literal_key =
            signs_at(reader, site_at(reader->store, inner.site))->repetition.has_literal_key;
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
    inner.habit = habit_of_statement(reader, &inner);
    bool is_written_out =
        inner.habit && inner.habit != HABIT_TEMPORARY && inner.habit != HABIT_GROW;
    inner.call = is_written_out ? "a loop of its own" : NULL;
    inner.habit = inner.habit ?: habit_of_instructions(reader->code, leaf);
    return inner;
}

static uint64_t body_of(struct habit_reader *reader, const struct stack_habit *at)
{
    if (!at->site || !is_hot(reader, at->location))
        return 0;
    loop_id loop = loop_at(reader->code, at->location);
    return loop ? map_key_pair(0, loop) : map_key_pair(at->routine, 0);
}

static module_id module_of_stack(const struct store *store, stack_id stack)
{
    return location_at(store, stack_at(store, stack)->location)->module;
}

/* An unoptimised function shows in its instructions or its debug information. C++ and Rust also
 * leave calls of the slightest library functions, and then the whole module is taken to be so. */
static void mark_unoptimised(struct habit_reader *reader, const double *cpu_ns,
                             struct stack_habit *habits)
{
    const struct store *store = reader->store;
    AUTO_FREE double *all_ns = xcalloc(module_end(store), sizeof *all_ns),
                     *slight_ns = xcalloc(module_end(store), sizeof *slight_ns);
    AUTO(map_free) struct map files = {0};
    table_for_each (property, property, store)
        if (!strcmp(text_at(store, property->name), PROPERTY_UNOPTIMISED))
            map_insert(&files, property->text);
    for (stack_id id = 1; id < stack_end(store); id++) {
        location_id leaf = stack_at(store, id)->location;
        if (!(cpu_ns[id] > 0) || !habits[id].site || !location_at(store, leaf)->address)
            continue;
        function_id outer = location_outer_function(store, leaf);
        all_ns[module_of_stack(store, id)] += cpu_ns[id];
        if (habits[id].location != leaf && name_is_always_inlined(function_name(store, outer)))
            slight_ns[module_of_stack(store, id)] += cpu_ns[id];
        else if (habits[id].location == leaf && is_hot(reader, leaf) &&
                 is_unoptimised_function(reader->code, leaf))
            map_insert(&files, function_at(store, outer)->file
                                   ?: map_key_pair(module_of_stack(store, id), 0));
    }
    for (stack_id id = 1; id < stack_end(store); id++) {
        module_id module = module_of_stack(store, id);
        text_id file = function_at(store, habits[id].routine)->file;
        if (habits[id].site &&
            (slight_ns[module] > SIGN_OF_NO_OPTIMISER * all_ns[module] ||
             (module && module == function_at(store, habits[id].routine)->module &&
              map_find(&files, file ?: map_key_pair(module, 0))))) {
            habits[id].is_in_own_code = habits[id].location == stack_at(store, id)->location;
            habits[id].habit = HABIT_UNOPTIMISED;
            habits[id].call = function_module_name(store, habits[id].routine);
        }
    }
}

static void weigh_locations(struct habit_reader *reader, const double *cpu_ns)
{
    const struct store *store = reader->store;
    AUTO_FREE double *total_ns = xmemdup(cpu_ns, stack_end(store) * sizeof *total_ns);
    for (stack_id id = stack_end(store) - 1; id; id--) {
        total_ns[stack_at(store, id)->caller] += total_ns[id];
        reader->location_ns[stack_at(store, id)->location] += total_ns[id];
    }
    reader->least_ns = WORTH_DECODING * total_ns[0];
}

/* Most stacks extend the one before them, so only the readings of the other callers are kept. Gives
 * each of those a place from 1, and returns their number. */
static uint32_t number_callers(const struct store *store, uint32_t *places)
{
    uint32_t count = 0;
    for (stack_id id = 1; id < stack_end(store); id++) {
        stack_id caller = stack_at(store, id)->caller;
        if (caller && caller + 1 != id && !places[caller])
            places[caller] = ++count;
    }
    return count;
}

struct stack_habit *stack_habits_find(const struct store *store, struct code_index *code,
                                      const double *cpu_ns)
{
    AUTO_FREE struct function_traits *functions = xcalloc(function_end(store), sizeof *functions);
    AUTO_FREE bool *is_own = xcalloc(site_end(store), sizeof *is_own);
    AUTO_FREE double *location_ns = xcalloc(location_end(store), sizeof *location_ns);
    struct habit_reader reader = {store, code, functions, is_own, .location_ns = location_ns};
    for (site_id id = 1; id < site_end(store); id++)
        is_own[id] = site_is_own(store, site_at(store, id));
    weigh_locations(&reader, cpu_ns);

    AUTO_FREE uint32_t *places = xcalloc(stack_end(store), sizeof *places);
    AUTO_FREE struct stack_reading *kept = xcalloc(number_callers(store, places) + 1, sizeof *kept);
    struct stack_reading reading = {0};
    struct stack_habit *habits = xcalloc(stack_end(store), sizeof *habits);
    for (stack_id id = 1; id < stack_end(store); id++) {
        const struct stack *stack = stack_at(store, id);
        if (stack->caller + 1 != id)
            reading = kept[places[stack->caller]];
        if (stack->caller)
            read_call(&reader, &reading, stack_at(store, stack->caller)->location, stack->location);
        read_location(&reader, &reading, stack->location);
        if (places[id])
            kept[places[id]] = reading;
        if (cpu_ns[id] > 0)
            habits[id] = conclude_stack(&reader, &reading, id);
        habits[id].body = body_of(&reader, &habits[id]);
        habits[id].is_in_short_body =
            habits[id].body && cpu_ns[id] > 0 && has_short_body(code, habits[id].location);
        habits[id].caller_body = habits[id].site ? body_of(&reader, &reading.caller) : 0;
        bool needs_repeating =
            habit_kind(habits[id].habit)->traits & TRAIT_LAST_RESORT ||
            (habits[id].habit == HABIT_ALLOCATE && !habits[id].is_in_allocator) ||
            (habits[id].habit == HABIT_RELEASE && habits[id].is_in_kernel);
        if (needs_repeating && is_hot(&reader, habits[id].location) &&
            happens_once(&reader, id, &habits[id]))
            habits[id].habit = HABIT_NEEDED;
    }
    mark_unoptimised(&reader, cpu_ns, habits);
    vector_free(&reader.sites);
    map_for_each (entry, &reader.signs)
        free(entry->pointer);
    map_free(&reader.signs);
    map_free(&reader.recurrences);
    return habits;
}
