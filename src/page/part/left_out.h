/* The names of the program's functions that a part leaves out. The listing of a function that it
 * holds would give them away, where that calls or inlines them. */
#pragma once

#include "analysis/code/listing/annotation.h"
#include "base/string_map.h"

/* Each without its scope and its arguments. Zeroed, it has none. */
struct left_out {
    struct string_map names;
};

/* `is_held` is by function. A hidden function is left out. */
void left_out_find(struct left_out *left_out, const struct query *query, const bool *is_held);
void left_out_free(struct left_out *left_out);

bool left_out_has(const struct left_out *left_out, const char *function);
/* Whether it belongs to one of them or names one. A line with a cost stays, unless that one is
 * hidden. */
bool left_out_has_line(const struct left_out *left_out, const struct annotated_line *line);
