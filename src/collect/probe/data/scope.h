/* What is needed to name the data behind an address: one saved trace of a function, the variables
 * that its instructions can see, and its source text. */
#pragma once

#include "collect/probe/probed_process.h"
#include "symbols/dwarf/variables.h"

/* To start one, set the first four members and zero the rest. */
struct data_scope {
    struct store *store;
    const struct probed_function *probed;
    struct elf_module *elf;
    struct symbolizer *symbolizer;

    const struct saved_trace *saved;
    struct variables visible; /* the unit's come first */
    size_t unit_count;
    bool has_unit;
    struct map sources; /* by where the symbolizer keeps the path */
};

void data_scope_select(struct data_scope *scope, const struct saved_trace *saved);
void data_scope_free(struct data_scope *scope);

/* The registers at one of the function's instructions, or NULL. */
const struct registers *data_scope_registers(const struct data_scope *scope, uint64_t address);
/* What that instruction can see. Valid until the next call. */
const struct variables *data_scope_variables(struct data_scope *scope, uint64_t address);

struct source_position {
    const char *text;  /* of its line; "" when that is not at hand */
    char *const *file; /* all of its lines */
    uint32_t line;     /* 0 without them */
};

/* One for each function that is inlined there, from the outermost. False past the last. */
bool data_scope_source(struct data_scope *scope, uint64_t address, size_t depth,
                       struct source_position *source);
bool source_is_in_word(char letter);
/* The next place where a name stands as a whole word, in any case, or NULL. */
const char *source_find_word(const char *text, const char *from, const char *name);

/* Each adds data_layout rows. */
void data_scope_add_records(struct data_scope *scope);
void data_scope_add_arrays(struct data_scope *scope);
