/* The memory of a traced thread, in words of its own size. */
#pragma once

#include "arch/registers.h"

#include <stddef.h>

struct tracee {
    uint32_t tid;
    enum machine machine;
};

static inline size_t tracee_word_size(struct tracee tracee)
{
    return tracee.machine == MACHINE_I386 ? sizeof(uint32_t) : sizeof(uint64_t);
}

bool tracee_read(struct tracee tracee, uint64_t address, void *bytes, size_t size);
/* Widens each word to 64 bits. */
bool tracee_read_words(struct tracee tracee, uint64_t address, uint64_t *words, size_t count);
/* Needs the thread stopped. Writes to code too, and grows the stack. */
bool tracee_write(struct tracee tracee, uint64_t address, const void *bytes, size_t size);
/* Narrows the words in place, and returns their size in bytes. */
size_t tracee_pack_words(struct tracee tracee, uint64_t *words, size_t count);

/* Whether a thread has a seccomp filter that dwell lacks, which may kill the program for a system
 * call that it never makes itself. */
bool thread_is_sandboxed(uint32_t tid);
