/* Writes a profile in the format of gperftools: counts of stacks, and one list of mappings.
 *
 * That list cannot say that two libraries took turns at one address, so the second is moved to a
 * free place. A marker such as [truncated] gets an address, in a mapping that bears its name. */
#pragma once

#include "base/buffer.h"
#include "process/events/event.h"
#include "store/rows.h"

struct gperftools_mapping {
    module_id module; /* 0 for a marker */
    location_id marker;
    uint64_t start, end, offset, bias;
    uint64_t device, inode;
    char *path;
    bool is_placed; /* its addresses are those in the file */
};

/* A zeroed one with its period is ready. */
struct gperftools_file {
    uint64_t period_ns, total_ns;
    bool is_narrow;       /* its words have 32 bits */
    struct map weights;   /* by stack */
    struct map addresses; /* by location */
    struct VECTOR(struct gperftools_mapping) mappings;
};

void gperftools_file_map(struct gperftools_file *file, const struct map_event *map,
                         module_id module, uint64_t bias);
void gperftools_file_add(struct gperftools_file *file, stack_id stack, uint64_t weight_ns);
void gperftools_file_encode(struct gperftools_file *file, struct store *store,
                            struct buffer *bytes);
void gperftools_file_free(struct gperftools_file *file);
