/* Reads each stack by itself: which line of the program's made a library do what. */
#pragma once

#include "analysis/causes/software/habit.h"
#include "analysis/code/code_index.h"

struct stack_habit {
    enum habit habit;
    site_id site;         /* the line to blame; 0 when no frame is the program's */
    location_id location; /* of that line */
    function_id routine;  /* the program's outermost function at that location */
    const char *call;     /* the name of what the line called, or NULL */
    /* The innermost loops around that line and around its caller's, or the functions where there
     * are none. 0: not known. */
    uint64_t body, caller_body;
    bool is_in_allocator, is_in_kernel, moves_bytes, handles_text, hashes, converts_digits;
    bool is_in_short_body; /* see has_short_body() */
    bool has_literal_key;  /* see struct repetition */
    bool is_in_own_code;   /* set only for HABIT_UNOPTIMISED */
};

static inline enum language stack_habit_language(const struct store *store,
                                                 const struct stack_habit *stack)
{
    return language_of_file(text_at(store, site_at(store, stack->site)->file));
}

/* The same for all sites of one line, or of one function that has no lines. */
static inline uint64_t site_line_key(const struct store *store, site_id id)
{
    const struct site *site = site_at(store, id);
    return site->line ? map_key_pair(site->file, site->line) : map_key_pair(site->function, 0);
}

/* One for each stack, by its id, as `cpu_ns` is. The caller frees it. Its texts live as long as
 * `code`. */
struct stack_habit *stack_habits_find(const struct store *store, struct code_index *code,
                                      const double *cpu_ns);
