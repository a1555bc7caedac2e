/* A source file as it is on disk. A browser has no files, so the viewer's engine has its own
 * version of this. */
#pragma once

#include "analysis/code/listing/annotation.h"
#include "store/tables/source_file.h"

struct disk_source {
    struct strings lines; /* NULL for one that is not at hand */
    char *doubt;          /* why they are missing or may not match, or NULL */
};

/* `recorded` may be NULL. */
void disk_source_read(struct disk_source *source, const char *recorded_path,
                      const struct module *module, const struct source_file *recorded,
                      const struct source_search *search);
