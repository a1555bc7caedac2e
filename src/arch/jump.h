/* Recognises a function that does nothing but jump to another. */
#pragma once

#include "arch/calling.h"

/* Where the code at `address` goes if it starts with a direct jump, else 0. */
uint64_t direct_jump_target(const struct code_view *code, uint64_t address);
