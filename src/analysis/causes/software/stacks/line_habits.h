/* Tells habits by the program's source, where a stack's names are not enough. */
#pragma once

#include "analysis/causes/software/stacks/habit_reader.h"

/* What is known of a stack after its frames so far, from the root. kept_readings.c knows each
 * member. */
struct stack_reading {
    struct stack_habit inner;  /* at the program's innermost line */
    struct stack_habit outer;  /* a library call further out, which called that line back */
    struct stack_habit caller; /* the line that called its function, passing over xmalloc's kind */
    struct stack_habit repeated; /* a line further out that makes the same call each time */
    bool is_beneath_library;
    bool is_wrapped; /* that function is of xmalloc's kind */
};

/* Tells apart the habits that have one entry point, the library function `name`. */
enum habit habit_at_line(struct habit_reader *reader, const struct stack_reading *reading,
                         enum habit habit, const char *name);
/* For time in the line's own instructions. */
enum habit habit_of_statement(struct habit_reader *reader, const struct stack_reading *reading);
