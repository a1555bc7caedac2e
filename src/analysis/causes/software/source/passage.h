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
    char *lines[PASSAGE_LINES]; /* without comments, directives and quoted text; empty where not at
                                   hand */
    bool is_fortran, is_rust;
    struct source_loop loops[PASSAGE_LOOPS]; /* around the line, the innermost first */
    int loop_count;
    int function; /* the index of its function's header, if one line has all of that; or 0 */
};

/* What an expression's value follows while a loop runs. With none of these, it stays the same. */
enum dependence {
    ON_COUNTER = 1, /* the loop's own, or the item that it is at */
    ON_INNER_COUNTER = 2,
    ON_ARRAY = 4,
    ON_STATE = 8, /* something that the loop updates */
    ON_CALL = 16, /* of a function that might return anything */
    ON_CHANGE = ON_COUNTER | ON_STATE | ON_CALL,
    /* Only within passage_function(): */
    ON_OUTSIDE = 32,   /* a member or a global variable */
    ON_PARAMETER = 64, /* the first; the next bits are for the others */
};

/* False if the line is not at hand. */
bool passage_read(struct passage *passage, struct code_index *code, const struct site *site);
void passage_free(struct passage *passage);

unsigned passage_dependence(const struct passage *passage, struct source_loop loop,
                            struct stretch expression);
/* From the function's header to the line. */
static inline struct source_loop passage_function(const struct passage *passage)
{
    return (struct source_loop){passage->function, PASSAGE_MIDDLE};
}
/* Whether an expression follows from constants and the function's parameters alone. Gives the
 * latter as bits. */
bool passage_parameters(const struct passage *passage, struct stretch expression,
                        unsigned *parameters);
/* Whether the line assigns to the variable that it names there, or to a part of it, or updates it.
 */
bool passage_changes(const struct passage *passage, const char *line, struct stretch name);
/* Whether the loop takes the items of this container one by one. */
bool passage_goes_through(const struct passage *passage, struct source_loop loop,
                          struct stretch name);

/* The first identifier from there on; empty at the end of the text. */
struct stretch next_name(const char *text);
/* The text within the brackets that open there. */
struct stretch bracketed(const char *opening);
bool stretch_has_name(struct stretch text, struct stretch name);
bool has_name(const char *line, struct stretch name);
/* `names` are separated by spaces. */
bool stretch_is_among(struct stretch name, const char *names);
/* Of a list with commas. Its start is NULL if the list is too short. */
struct stretch list_item(struct stretch list, unsigned index);
/* The operand that ends there, such as what a method is called on. */
struct stretch operand_before(const char *line, const char *end);
bool is_loop_header(const char *line);
/* The part of a header that names the loop's counter or item; empty for any other line. */
struct stretch loop_counter(const char *header);
/* Whether a loop's header names an item of a container, and no counter. */
bool loop_takes_items(const char *header);
/* Whether it counts by more than one, as through blocks. */
bool loop_has_step(const char *header, bool is_fortran);
/* What follows its counter or item. */
struct stretch loop_bounds(const char *header);
/* `texts` are separated by |. The line may be NULL. */
bool mentions(const char *line, const char *texts);
