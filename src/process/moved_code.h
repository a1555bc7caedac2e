/* Recognises a file's code in anonymous memory. Databases and runtimes copy their text onto huge
 * pages at its own address, by mmap or by mremap, and the kernel reports no mremap. */
#pragma once

#include "process/address_space.h"

/* For before unwinding a stack from `time`. Where the process has lately mapped code that is no
 * file's, gives each page that equals the file's page at that address to the file, and takes the
 * others from it. */
void moved_code_review(struct address_space *space, struct modules *modules, uint64_t time);
