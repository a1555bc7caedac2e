/* The source around a line, read as text: its loops by their indentation, and what they assign.
 * That serves C, C++, Rust and Fortran alike, and does not depend on what the compiler inlined. */
#pragma once

#include "analysis/code/code_index.h"

enum {
    PASSAGE_MIDDLE = 40, /* the index of the line itself */
    PASSAGE_LINES = 2 * PASSAGE_MIDDLE + 1,
    PASSAGE_LOOPS = 4,
};

struct stretch {
    const char *start, *end;
};

struct source_loop {
    int first, last; /* indices of lines; the first is its header */
};

struct passage {
    char *lines[PASSAGE_LINES]; /* without comments and directives; empty where not at hand */
    bool is_fortran;
    struct source_loop loops[PASSAGE_LOOPS]; /* around the line, the innermost first */
    int loop_count;
};

/* What an expression's value follows while a loop runs. With none of these, it stays the same. */
enum dependence {
    ON_COUNTER = 1, /* the loop's own, or the item that it is at */
    ON_INNER_COUNTER = 2,
    ON_ARRAY = 4,
    ON_STATE = 8, /* something that the loop updates */
    ON_CALL = 16, /* of a function that might return anything */
};

/* False if the line is not at hand. */
bool passage_read(struct passage *passage, struct code_index *code, const struct site *site);
void passage_free(struct passage *passage);

unsigned passage_dependence(const struct passage *passage, struct source_loop loop,
                            struct stretch expression);
/* Whether the loop takes the items of this container one by one. */
bool passage_goes_through(const struct passage *passage, struct source_loop loop,
                          struct stretch name);

/* The first identifier from there on; empty at the end of the text. */
struct stretch next_name(const char *text);
/* The text within the brackets that open there. */
struct stretch bracketed(const char *opening);
bool stretch_has_name(struct stretch text, struct stretch name);
bool is_loop_header(const char *line);
/* `texts` are separated by |. The line may be NULL. */
bool mentions(const char *line, const char *texts);
