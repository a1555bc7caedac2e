/* Lets the recorder scan the process's pages before they are given back. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* For a sampled block, with the bytes that it stands for. */
void hold_note_block(uintptr_t address, uint64_t weight);
/* Call these while the memory is still there, and before its record is stamped. */
void hold_before_free(uintptr_t address);
void hold_before_unmap(size_t size);
