/* What the reading of stacks looks up on functions, locations and lines, each worked out once. */
#pragma once

#include "analysis/causes/software/source/source_signs.h"
#include "analysis/causes/software/stacks/stack_habits.h"

struct function_traits {
    enum habit habit;
    bool is_known, is_library, is_allocator, wraps_allocator, handles_text, copies, hashes,
        converts_digits;
    bool hides_callees; /* whatever they are named, they are a library's too */
};

struct habit_reader {
    const struct store *store;
    struct code_index *code;
    struct function_traits *functions;
    bool *is_own;        /* by site */
    double *location_ns; /* with callees */
    double least_ns;
    struct VECTOR(site_id) sites;
    struct map signs;     /* struct source_signs, by file and line */
    struct map arguments; /* struct passed_arguments, by caller and parameters */
};

/* `cpu_ns` is by stack. */
void habit_reader_open(struct habit_reader *reader, const struct store *store,
                       struct code_index *code, const double *cpu_ns);
void habit_reader_close(struct habit_reader *reader);

const struct function_traits *reader_traits(struct habit_reader *reader, function_id function);
/* The habit that a library function's name shows. */
enum habit reader_habit_of(struct habit_reader *reader, function_id function);
/* Whether a location has enough time for its code and source to be read. */
bool reader_is_hot(const struct habit_reader *reader, location_id location);
const struct source_signs *reader_signs_at(struct habit_reader *reader, const struct site *site);
