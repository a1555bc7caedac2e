/* Turns what is known of an address into site and function rows. */
#pragma once

#include "store/rows.h"
#include "symbols/kernel.h"
#include "symbols/symbolizer.h"

/* With only `store` set it is ready. */
struct site_writer {
    struct store *store;
    struct map texts;    /* by where a symbolizer keeps them, so it must not outlive one */
    struct map foldings; /* those that were written, in the same way */
};

void site_writer_free(struct site_writer *writer);

/* The frames are those of a `struct source_place`. */
site_id site_of_frames(struct site_writer *writer, module_id module,
                       const struct source_frame *frames, size_t count, uint64_t function_start);
site_id site_of_place(struct store *store, module_id module, const struct source_place *place);
/* A location's row as a place names it. The store's own is left as it is. */
struct location location_with_place(struct site_writer *writer, location_id id,
                                    const struct source_place *place);
/* Without a name, `start` tells the function from the module's others. */
site_id site_of_name(struct store *store, module_id module, const char *name, uint64_t start);

/* The readable name, which the caller frees, or NULL. */
char *kernel_name_at(struct kernel_symbols *kernel, uint64_t address);
void warn_of_missing_file(struct store *store, run_id run, module_id module);
