/* Stacks form a tree: a stack is its caller's stack and one more location. A caller's id is always
 * the smaller. Stacks may be a million frames deep, so walk them with loops. */
#pragma once

#include "store/tables/location.h"

struct stack {
    row_id caller;
    location_id location;
};

TABLE(stack, TABLE_NAMES, FIELD_NEAR_ROW(caller, stack), FIELD_NEAR_ROW(location, location));
