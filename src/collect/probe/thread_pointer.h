/* Finds where a thread keeps its own variables, which no sample says. */
#pragma once

#include <stdint.h>

/* 0 when it cannot be found. */
uint64_t thread_pointer_find(uint32_t pid, uint32_t tid);
