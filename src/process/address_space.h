/* One process's executable mappings. A zeroed address space is empty. */
#pragma once

#include "base/range_map.h"
#include "process/modules.h"

struct address_space {
    struct range_map mappings; /* of struct mapping */
    struct map starts;         /* by a file's module: where it was last mapped */
    uint32_t pid; /* where it is set, generated code is read from the live process to unwind it */
    /* For moved_code_review(): how many more it makes, and the time that the last one holds until.
     */
    unsigned reviews_due;
    uint64_t reviewed_at;
    /* For address_space_prune(): when it last looked, and how many mappings it left. */
    uint64_t pruned_at;
    size_t pruned_count;
};

/* Replaces whatever lay at its addresses. */
void address_space_map(struct address_space *space, struct mapping mapping);
/* For fork. `to` keeps its pid. */
void address_space_copy(struct address_space *to, const struct address_space *from);
/* Leaves it empty and usable, as exec does. */
void address_space_free(struct address_space *space);

/* perf events report no munmap. Once the mappings have doubled, this finds those that the live
 * process has lost, and drops them in a later call, when events have reached that moment. `time` is
 * that of the latest event. */
void address_space_prune(struct address_space *space, uint64_t time);

/* NULL when there is none. Valid until the next change. */
const struct mapping *address_space_code(const struct address_space *space, uint64_t address);
/* The mapping of the file whose code, constants or variables lie at an address. */
const struct mapping *address_space_data(const struct address_space *space, uint64_t address);
/* Any of a file's mappings. */
const struct mapping *address_space_module(const struct address_space *space, module_id module);
/* "name" or "name+8", or NULL. The caller frees it. */
char *address_space_data_name(const struct address_space *space, uint64_t address);
