/* The longest turns of event loops, and what ran in them. */
#pragma once

#include "analysis/waits/stalls/turns.h"
#include "query/numbers.h"

struct stall_part {
    function_id function; /* the innermost of the program's own that has a name */
    bool waits;
    double time_ns;
};

struct stall {
    struct turn turn;
    const struct event_loop *loop;
    function_id function; /* what most sets it apart from a usual turn; 0 without samples */
    double blocked_ns;
    struct VECTOR(struct stall_part) parts; /* largest first */
};

struct stalls {
    struct event_loops loops;
    struct VECTOR(struct stall) list; /* longest first */
};

/* At most `most` of the turns that the query keeps some of. */
void query_stalls(const struct query *query, size_t most, struct stalls *stalls);
void stalls_free(struct stalls *stalls);

/* Whether it was long only because its thread was kept from running. */
bool stall_is_lack_of_core(const struct stall *stall);

/* "under 2 ms", or the length of the loop's usual turn. */
struct number_text usual_turn_text(const struct event_loop *loop);
