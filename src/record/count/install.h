/* Puts a file's trampolines and jumps into a process. No thread may be running that code. */
#pragma once

#include "record/count/news.h"
#include "record/count/remote.h"

struct process_maps VECTOR(struct address_range);

enum install_outcome {
    INSTALL_DONE,
    INSTALL_NEEDLESS, /* the parent process had it patched */
    INSTALL_FAILED,
};

/* Set the placement's bias. `maps` holds every mapping in order, and gains the new one. After a
 * failure, the code is unchanged and `reason` is set. */
enum install_outcome install_patches(struct remote *remote, struct counted_file *file,
                                     struct process_maps *maps, struct placement *placement,
                                     const char **reason);
/* Once the file was unloaded. */
void install_remove(struct remote *remote, const struct counted_file *file, uint64_t address);
