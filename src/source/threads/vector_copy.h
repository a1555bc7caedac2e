/* Copies the vector registers of a thread that the caller has stopped with ptrace. */
#pragma once

#include "arch/vector_registers.h"

#include <stdbool.h>

/* False on any machine but x86-64. */
bool vector_copy_take(uint32_t tid, struct vector_registers *registers);
