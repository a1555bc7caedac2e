/* Checks a counted call against the code. A function that was reached by a jump that dwell did not
 * patch sees the return address of an earlier call. */
#pragma once

#include "elf/module.h"

struct code_place {
    struct elf_module *elf;
    uint64_t address;
};

/* From an address inside a call to that of the true caller in the same module, or 0. */
uint64_t caller_settle(struct code_place call, struct code_place callee);
/* Whether a function only goes on in a part that the compiler split from it. */
bool caller_is_own_head(struct elf_module *elf, uint64_t caller, uint64_t callee);
