/* Where Go's runtime noted that a thread left each of its two stacks. Zeroed where not known. */
#pragma once

#include <stdint.h>

struct go_context {
    uint64_t system_sp;
    uint64_t goroutine_sp, goroutine_pc; /* 0 while the thread runs no goroutine */
};
