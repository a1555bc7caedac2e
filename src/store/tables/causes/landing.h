/* Samples at `target`, under the indirect call at `call`, which has several targets. While the core
 * finds out where such a call goes no instruction retires, so the timer's interrupt lands on the
 * first instructions of the function called. That time is the call's. */
#pragma once

#include "store/tables/stack.h"

struct landing {
    location_id call, target;
};

TABLE(landing, TABLE_FACTS, FIELD_ROW(call, location), FIELD_ROW(target, location));
TABLE_RULES(landing, .most_kept = 2048);
