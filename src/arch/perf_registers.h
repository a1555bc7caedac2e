/* How perf events name and order the user registers of a sample. */
#pragma once

#include "arch/registers.h"
#include "base/cursor.h"

/* The machine that this program was built for. */
enum machine machine_native(void);

/* The value of sample_regs_user that asks for every general register. */
uint64_t perf_registers_mask(enum machine kernel);

/* Reads the ABI word and the values that follow it. `known` stays 0 when there are none. */
void perf_registers_read(struct cursor *cursor, enum machine kernel, uint64_t mask,
                         struct registers *registers);
