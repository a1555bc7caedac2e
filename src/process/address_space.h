/* One process's executable mappings. A zeroed address space is empty. */
#pragma once

#include "process/modules.h"

struct address_space {
    struct VECTOR(struct mapping) mappings; /* in order, without overlaps */
    uint32_t pid; /* where it is set, generated code is read from the live process to unwind it */
    /* For moved_code_review(): how many more it makes, and the time that the last one holds until.
     */
    unsigned reviews_due;
    uint64_t reviewed_at;
};

/* Replaces whatever lay at its addresses. */
void address_space_map(struct address_space *space, struct mapping mapping);
/* For fork. `to` keeps its pid. */
void address_space_copy(struct address_space *to, const struct address_space *from);
/* Leaves it empty and usable, as exec does. */
void address_space_free(struct address_space *space);

/* NULL when there is none. Valid until the next change. */
const struct mapping *address_space_code(const struct address_space *space, uint64_t address);
/* The mapping of the file whose code, constants or variables lie at an address. */
const struct mapping *address_space_data(const struct address_space *space, uint64_t address);
/* "name" or "name+8", or NULL. The caller frees it. */
char *address_space_data_name(const struct address_space *space, uint64_t address);
