/* A Go thread runs on a goroutine's stack or on its system stack. This is where the runtime noted
 * that it left each. Zeroed where not known. */
#pragma once

#include <stdint.h>

struct go_context {
    uint64_t system_sp;
    uint64_t goroutine_sp, goroutine_pc; /* 0 while the thread runs no goroutine */
};
