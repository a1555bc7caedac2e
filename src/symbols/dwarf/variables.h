/* The variables that code can see, and where its registers say that their data lies. */
#pragma once

#include "symbols/dwarf/types.h"
#include "symbols/symbolizer.h"

struct variable {
    const char *name;
    struct data_type type;
    /* The variable itself where it lies at a known address, or else what it points at. */
    struct data_type target;
    uint64_t target_address; /* in the process; 0: not known */
    bool is_pointer;
};

struct variables VECTOR(struct variable);

/* Appends the parameters and variables of the function and of its scopes around an address of the
 * module. `bias` is what the process adds to such addresses. */
void variables_in_scope(struct symbolizer *symbolizer, uint64_t address,
                        const struct registers *registers, uint64_t bias,
                        struct variables *variables);
/* Appends those that its compilation unit defines outside functions. */
void variables_of_unit(struct symbolizer *symbolizer, uint64_t address, uint64_t bias,
                       struct variables *variables);

/* The texts belong to the symbolizer, and are NULL where the debug information has none. */
struct unit_origin {
    const char *producer, *source;
};

/* Of the compilation unit that holds an address. */
struct unit_origin unit_origin_at(struct symbolizer *symbolizer, uint64_t address);
/* Whether the debug information says that the function at an address was not optimised. */
bool function_is_unoptimised(struct symbolizer *symbolizer, uint64_t address);
