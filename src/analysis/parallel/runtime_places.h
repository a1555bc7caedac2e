/* Where each stack enters an OpenMP or MPI runtime, and where that calls the program back. */
#pragma once

#include "query/origin.h"

struct runtime_place {
    location_id call;  /* where the program first entered it; 0 on the runtime's own threads */
    function_id entry; /* the outermost of its functions; 0 when the stack has none */
    function_id body;  /* the first of the program's functions that it called back, or 0 */
    bool body_is_task; /* an OpenMP task that a barrier ran, so not the region's own body */
    bool inside;       /* none of the program's code is nearer the leaf than the runtime's */
};

/* One for each stack id, which the caller frees. NULL when no stack meets the runtime. */
struct runtime_place *runtime_places(const struct store *store, enum origin runtime);
