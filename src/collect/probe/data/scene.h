/* A specimen, with the debug information and the source text of its function. */
#pragma once

#include "collect/probe/subject.h"
#include "symbols/dwarf/variables.h"

/* Set the first four. */
struct scene {
    struct store *store;
    const struct region *region;
    struct elf_module *elf;
    struct symbolizer *symbolizer;

    const struct specimen *specimen;
    struct variables visible; /* the unit's come first */
    size_t unit_count;
    bool has_unit;
    struct map sources; /* by where the symbolizer keeps the path */
};

void scene_show(struct scene *scene, const struct specimen *specimen);
void scene_free(struct scene *scene);

/* The registers at one of the function's instructions, or NULL. */
const struct registers *scene_registers(const struct scene *scene, uint64_t address);
/* What that instruction can see. Valid until the next call. */
const struct variables *scene_variables(struct scene *scene, uint64_t address);

struct source_spot {
    const char *text;  /* of its line; "" when that is not at hand */
    char *const *file; /* all of its lines */
    uint32_t line;     /* 0 without them */
};

/* One for each function that is inlined there, from the outermost. False past the last. */
bool scene_source(struct scene *scene, uint64_t address, size_t depth, struct source_spot *source);
bool source_is_in_word(char letter);
/* The next place where a name stands as a whole word, in any case, or NULL. */
const char *source_find_word(const char *text, const char *from, const char *name);

/* Each adds data_layout rows. */
void scene_add_records(struct scene *scene);
void scene_add_arrays(struct scene *scene);
