/* What the machine code at a location adds to its stack. A profile may have none:
 * each answer is then NULL or false. */
#pragma once

#include "analysis/causes/software/habit.h"
#include "analysis/code/loops.h"

/* The name by which a call instruction calls. A stack may show another: the function that this
 * jumped to, an alias such as memcpy for memmove, or only an address. */
const char *called_name(struct code_index *code, location_id location);

bool is_outside_loops(struct code_index *code, location_id location);

/* Whether its innermost loop, or its function if it is in none, has too few instructions to take
 * long by itself. */
bool has_short_body(struct code_index *code, location_id location);

/* A function of a few instructions, with no loop and no call. */
bool is_tiny_function(struct code_index *code, location_id location);
/* A function that keeps its variables in its frame, though it has registers to spare. */
bool is_unoptimised_function(struct code_index *code, location_id location);
/* A function for x86-64 that has no popcnt instruction, in any form. */
bool lacks_bit_count(struct code_index *code, location_id location);
/* A function for x86-64 with an instruction that has the lock prefix. */
bool has_atomic_instruction(struct code_index *code, location_id location);

/* The habit of library code that was compiled into the instructions at a location: a string
 * instruction, or a short loop that steps through a list's nodes. */
enum habit habit_of_instructions(struct code_index *code, location_id location);
