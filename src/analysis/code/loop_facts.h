/* What a loop's instructions, lines and counts say of the loop in the source. */
#pragma once

#include "analysis/code/known_code.h"

/* Fills all of `info` but its parent. */
void loop_describe(struct code_index *index, struct known_routine *known, uint32_t loop,
                   struct loop_info *info);
