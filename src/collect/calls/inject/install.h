/* Puts a file's trampolines and jumps into a process. No thread may be running that code. If dwell
 * dies meanwhile, the process drops the pages that were being written, and has the file's again. */
#pragma once

#include "collect/calls/inject/message.h"
#include "collect/calls/inject/remote.h"

struct mapped_ranges VECTOR(struct address_range);

enum install_outcome {
    INSTALL_DONE,
    INSTALL_NEEDLESS, /* the parent process had it patched */
    INSTALL_FAILED,
};

/* Set the placement's bias. `maps` holds every mapping in order, and gains the new one. `in_use` is
 * the size of the process's other trampolines. After a failure, the code is unchanged and `reason`
 * is set. */
enum install_outcome install_patches(struct remote *remote, struct counted_file *file,
                                     struct mapped_ranges *maps, uint64_t in_use,
                                     struct placement *placement, const char **reason);
/* The address space that a file's trampolines take. */
uint64_t install_size(const struct counted_file *file);
/* Once the file was unloaded. */
void install_remove(struct remote *remote, const struct counted_file *file, uint64_t address);
