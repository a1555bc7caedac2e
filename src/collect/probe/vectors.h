/* A sample has no vector registers, yet loops keep addresses, indexes and limits in them. Those
 * are worked out again from the code that leads into the loop. */
#pragma once

#include "elf/module.h"
#include "emulate/model/instruction_cache.h"

/* Starts the emulator from the registers, with each vector register that can be deduced. */
void vectors_recover(struct emulator *emulator, struct instruction_cache *instructions,
                     struct address_range function, const struct registers *registers,
                     uint64_t thread_pointer);
