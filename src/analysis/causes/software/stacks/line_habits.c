#include "analysis/causes/software/stacks/line_habits.h"

#include "analysis/causes/software/code_signs.h"
#include "analysis/causes/software/libraries.h"
#include "analysis/code/loops.h"
#include "query/own_code.h"

enum {
    AFTER_MERGED_CALL = 4 /* lines */
};

struct passed_arguments {
    enum recurrence recurrence;
    bool are_same_for_each_item;
};

/* Fortran has one statement for all I/O, and allocates where the source does not say so. */
static enum habit refine_fortran(enum habit habit, const struct source_signs *signs)
{
    if (habit == HABIT_FORTRAN_IO)
        return signs->is_formatted ? habit : HABIT_PIECES;
    if (habit == HABIT_BLOCK_COPY && signs->appends_to_itself)
        return HABIT_GROW;
    if (habit != HABIT_ALLOCATE || signs->names_allocation)
        return habit;
    return signs->appends_to_itself ? HABIT_GROW : HABIT_TEMPORARY;
}

static enum habit refine_by_source(enum habit habit, const struct source_signs *signs,
                                   const char *name)
{
    switch (habit) {
    case HABIT_SHIFT:
        return signs->appends_range ? HABIT_NEEDED : habit;
    case HABIT_SEARCH: /* libraries build filters on their searches */
        return signs->names_search ? habit : HABIT_NONE;
    case HABIT_COMPARE:
        return signs->orders_texts || signs->confirms_hash ? HABIT_NEEDED : habit;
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
        return signs->repetition.has_same_key ||
                       (signs->repetition.has_same_text_key && name_has_text_keys(name))
                   ? HABIT_SAME_KEY
                   : habit;
    default:
        return signs->is_fortran ? refine_fortran(habit, signs) : habit;
    }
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
    return reader_signs_at(reader, &header)->is_for_each;
}

/* What the caller of the line's function gives for some of its parameters. */
static const struct passed_arguments *passed_by_caller(struct habit_reader *reader,
                                                       const struct stack_reading *reading,
                                                       unsigned parameters)
{
    const struct site *site = site_at(reader->store, reading->inner.site);
    site_id caller = site->inlined_at ?: reading->caller.site;
    struct map_entry *entry =
        map_insert(&reader->arguments, map_key_pair(caller, site->function ^ parameters << 16));
    if (entry->pointer)
        return entry->pointer;
    AUTO(passage_free) struct passage passage = {0};
    AUTO_FREE char *called = name_plain(function_name(reader->store, site->function));
    struct passed_arguments passed = {0};
    if (passage_read(&passage, reader->code, site_at(reader->store, caller)))
        passed = (struct passed_arguments){recurrence_of_arguments(&passage, called, parameters),
                                           passes_same_for_each_item(&passage, called, parameters)};
    return entry->pointer = xmemdup(&passed, sizeof passed);
}

/* A mathematical function is needed unless the source shows that its arguments recur. */
static enum habit refine_maths(struct habit_reader *reader, const struct stack_reading *reading,
                               const struct source_signs *signs, enum habit habit, const char *name)
{
    /* GCC merges sin and cos into one call, and puts that where the angle is first known. */
    struct site later = *site_at(reader->store, reading->inner.site);
    for (int i = 0;
         i < AFTER_MERGED_CALL && strstr(name, "sincos") && !*signs->repetition.maths->stem; i++) {
        later.line++;
        signs = reader_signs_at(reader, &later);
    }
    enum recurrence least = RECURS_IN_EACH_TURN;
    bool is_seen = false, is_whole_power = habit == HABIT_POWER;
    for (size_t i = 0; i < MOST_MATHS_CALLS && *signs->repetition.maths[i].stem; i++) {
        const struct maths_call *call = &signs->repetition.maths[i];
        if (!strstr(name, call->stem))
            continue;
        /* Arguments that come from a function's parameters recur as its caller's do. */
        enum recurrence own = call->parameters && !call->arguments
                                  ? passed_by_caller(reader, reading, call->parameters)->recurrence
                                  : call->arguments;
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

enum habit habit_at_line(struct habit_reader *reader, const struct stack_reading *reading,
                         enum habit habit, const char *name)
{
    const struct stack_habit *at = &reading->inner;
    bool is_readable = at->site && reader_is_hot(reader, at->location);
    const struct site *site = site_at(reader->store, at->site);
    if (habit == HABIT_COMPARE_BYTES)
        habit = is_readable && site->line && loop_at(reader->code, at->location) ? HABIT_COMPARE
                                                                                 : HABIT_NEEDED;
    if (habit == HABIT_SHIFT &&
        language_of_file(text_at(reader->store, site->file)) == LANGUAGE_FORTRAN)
        habit = HABIT_BLOCK_COPY;
    if (!is_readable)
        return habit == HABIT_EXTREME ? HABIT_REDUCE : habit == HABIT_MATHS ? HABIT_NEEDED : habit;
    const struct source_signs *signs = reader_signs_at(reader, site);
    if (habit == HABIT_EXTREME && signs->adds_or_takes_item)
        return HABIT_SORT_ADDED;
    if (habit == HABIT_REDUCE || habit == HABIT_EXTREME)
        return signs->is_in_for_each || is_repeated(reader, reading, habit == HABIT_REDUCE)
                   ? HABIT_REDUCE_AGAIN
                   : HABIT_REDUCE;
    if (habit == HABIT_MATHS || (habit == HABIT_POWER && signs->is_at_hand))
        return refine_maths(reader, reading, signs, habit, name);
    return signs->is_at_hand ? refine_by_source(habit, signs, name) : habit;
}

/* A loop that a Fortran compiler made for a call packs an argument, and one that it made for
 * a = [a, x] copies the array to grow it. */
enum habit habit_of_statement(struct habit_reader *reader, const struct stack_reading *reading)
{
    static const enum habit of_algorithm[] = {[ALGORITHM_QUADRATIC_SORT] = HABIT_SORT_BY_HAND,
                                              [ALGORITHM_SHIFT] = HABIT_SHIFT,
                                              [ALGORITHM_TAKE_LEAST] = HABIT_SORT_ADDED,
                                              [ALGORITHM_RECOMPUTATION] = HABIT_RECOMPUTE,
                                              [ALGORITHM_BIT_BY_BIT] = HABIT_BIT_BY_BIT};
    const struct stack_habit *at = &reading->inner;
    const struct site *site = site_at(reader->store, at->site);
    const struct source_signs *signs = reader_signs_at(reader, site);
    if (signs->is_in_search)
        return HABIT_SEARCH;
    if (signs->walks_list)
        return HABIT_WALK;
    if (signs->algorithm)
        return of_algorithm[signs->algorithm];
    if (signs->counts_bits && lacks_bit_count(reader->code, at->location))
        return HABIT_BIT_COUNT;
    unsigned parameters = signs->repetition.loop_parameters;
    if (signs->repetition.adds_up_the_same ||
        (parameters && passed_by_caller(reader, reading, parameters)->are_same_for_each_item))
        return HABIT_REDUCE_AGAIN;
    loop_id loop = signs->is_fortran ? loop_at(reader->code, at->location) : 0;
    if (loop && (name_reduces_array(signs->repetition.call) || signs->repetition.sums_window))
        return HABIT_REDUCE_AGAIN;
    if (!loop || loop_get(reader->code, loop)->line != site->line)
        return HABIT_NONE;
    return signs->is_call ? HABIT_TEMPORARY : signs->appends_to_itself ? HABIT_GROW : HABIT_NONE;
}
