/* Finds where a switch or a computed goto may lead. */
#pragma once

#include "base/cursor.h"
#include "code/routine.h"

/* Reads a module's read-only data, where the tables lie. */
struct constants {
    struct cursor (*bytes_at)(void *context, uint64_t address);
    void *context;
};

/* Adds to `jumps` each indirect jump whose table is found. Every target is an instruction of the
 * routine itself. */
void routine_find_tables(struct routine *routine, struct constants constants);
