/* Copies memory out of another process, which need not be stopped. That takes the right to trace
 * it. These return how many bytes were copied before the first that is not mapped; errno says why
 * when there are none. */
#pragma once

#include <stdint.h>
#include <sys/uio.h>

size_t thread_read(uint32_t tid, uint64_t address, void *bytes, size_t size);
/* Puts the parts, which have `size` bytes in all, one after the other. */
size_t thread_read_parts(uint32_t tid, const struct iovec *parts, size_t count, void *bytes,
                         size_t size);
