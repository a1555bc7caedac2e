/* Reads each stack by itself: which line of the program's made a library do what. */
#pragma once

#include "analysis/causes/software/habit.h"
#include "analysis/code/code_index.h"

/* A new member must be compared in habits_equal(). */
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

static inline bool habits_equal(const struct stack_habit *a, const struct stack_habit *b)
{
    return a->habit == b->habit && a->site == b->site && a->location == b->location &&
           a->routine == b->routine && a->call == b->call && a->body == b->body &&
           a->caller_body == b->caller_body && a->is_in_allocator == b->is_in_allocator &&
           a->is_in_kernel == b->is_in_kernel && a->moves_bytes == b->moves_bytes &&
           a->handles_text == b->handles_text && a->hashes == b->hashes &&
           a->converts_digits == b->converts_digits && a->is_in_short_body == b->is_in_short_body &&
           a->has_literal_key == b->has_literal_key && a->is_in_own_code == b->is_in_own_code;
}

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

/* Stacks with CPU time that end at one location and read alike. */
struct stack_class {
    struct stack_habit habit;
    location_id leaf;
    stack_id heaviest; /* the first with the most time */
    double heaviest_ns, cpu_ns;
};

struct stack_habits {
    struct VECTOR(struct stack_class) classes; /* the first is zeroed, and stands for no time */
    uint32_t *class_of_stack;
};

/* `cpu_ns` is by stack. The habits' texts live as long as `code`. */
void stack_habits_find(struct stack_habits *habits, const struct store *store,
                       struct code_index *code, const double *cpu_ns);
void stack_habits_free(struct stack_habits *habits);

static inline const struct stack_habit *habit_of_stack(const struct stack_habits *habits,
                                                       stack_id stack)
{
    return &habits->classes.items[habits->class_of_stack[stack]].habit;
}
