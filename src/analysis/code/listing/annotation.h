/* One function's source lines and instructions, each with its cost. */
#pragma once

#include "analysis/code/loops.h"

/* Source that the recording lacks is read only from the current folder and those named here. */
struct source_search {
    const char *const *maps; /* OLD=NEW: a path that starts with OLD is now under NEW */
    size_t map_count;
    bool recorded_only; /* read no source from disk */
};

struct annotated_line {
    const char *function, *file;
    const char *text; /* without its line ending; NULL when the source is not at hand */
    uint32_t number;
    uint32_t depth;     /* 0 in the function itself; N + 1 if inlined at the last line of depth N */
    struct amount self; /* with what was inlined there */
    struct amount total; /* and with callees */
    bool has_code;
};

struct annotated_instruction {
    uint64_t address;
    char *text;
    const char *label;           /* the name of what it calls or refers to, or NULL */
    uint64_t target_address;     /* of a direct call or jump, or 0 */
    int32_t target;              /* the index that a jump leads to, or -1 */
    int32_t line_index;          /* the deepest of `lines` that it belongs to, or -1 */
    const char *function, *file; /* the innermost, after inlining; `file` may be NULL */
    uint32_t line;
    loop_id loop;
    struct amount self, total;
    bool starts_block;
    bool follows_gap; /* it does not lie right after the one before */
};

struct annotation {
    function_id function;
    struct VECTOR(struct annotated_line) lines;
    struct VECTOR(struct annotated_instruction) instructions;
    struct amount self, whole; /* the function's with its inlined code, and the profile's */
    struct strings warnings;   /* source that is missing or has changed, and the like */
};

/* Covers the function's own code and each sampled place where it was inlined. `search` may be NULL.
 * The first call for a metric adds up the profile; later ones are quick. */
void query_annotation(struct code_index *index, const struct query_metric *metric,
                      function_id function, const struct source_search *search,
                      struct annotation *annotation);
void annotation_free(struct annotation *annotation);

struct function_ids VECTOR(function_id);

/* The functions of exactly that name, or else those that match it as a regular expression, heaviest
 * first. With `as_pattern` it is always an expression. Finding none is an error. */
MUST_USE struct error *functions_matching(const struct query *query, const char *name,
                                          bool as_pattern, struct function_ids *functions);
