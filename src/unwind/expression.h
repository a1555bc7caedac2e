/* Evaluates the DWARF expressions of unwind rules. */
#pragma once

#include "unwind/memory.h"
#include "unwind/rule.h"

enum evaluation {
    EVALUATED_VALUE,
    EVALUATED_ADDRESS, /* of the value */
    EVALUATION_UNREADABLE,
    EVALUATION_FAILED,
};

/* After EVALUATION_UNREADABLE, *result is the address that could not be read. */
enum evaluation evaluate(const struct computed_register *expression,
                         const struct registers *registers, const struct stack_memory *memory,
                         uint64_t cfa, uint64_t *result);
