/* How a hotspot goes through memory, as its probes and the types of its data show. */
#pragma once

#include "analysis/causes/hotspots.h"

struct memory_walk {
    enum access_pattern pattern;
    uint32_t stride;
    uint64_t working_set; /* 0: not known */
    run_id run;
    double line_use;                 /* NAN: not known */
    bool is_against_order;           /* of an array; and not just from one record to the next */
    const struct data_layout *array; /* that one; NULL where it has no name */
};

/* `layout` is that of hotspot_layout(). */
struct memory_walk memory_walk_find(const struct store *store, const struct hotspot *hotspot,
                                    const struct type_layout *layout);
/* Whether it computes with few enough of its bytes to be worth splitting. */
bool layout_is_wasteful(const struct type_layout *layout);
