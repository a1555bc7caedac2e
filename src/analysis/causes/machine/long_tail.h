/* The long tail is the code that has too few probes to be explained function by function. Taken
 * together they are a sample of it, and so divide its time among the causes. */
#pragma once

#include "analysis/causes/machine/rules.h"

struct long_tail {
    double user[CAUSE_COUNT];                      /* of its CPU time outside the kernel */
    size_t probes;                                 /* 0 when even together they are too few */
    double margin;                                 /* of a share in `user`, nine times in ten */
    double shares[CAUSE_COUNT];                    /* of the elapsed time, of those added */
    struct VECTOR(const struct hotspot *) members; /* those added */
};

void long_tail_find(struct long_tail *tail, const struct attribution *attribution);
void long_tail_free(struct long_tail *tail);

/* The causes that stand in for a hotspot's own if it has too few probes, or NULL. */
const double *long_tail_typical(const struct long_tail *tail, const struct attribution *attribution,
                                const struct hotspot *hotspot);
/* Makes a hotspot a part of the tail's finding. */
void long_tail_add(struct long_tail *tail, const struct hotspot *hotspot,
                   const struct assessment *assessment, double share);
/* False when there is no tail. */
bool long_tail_describe(struct long_tail *tail, struct attribution *attribution,
                        struct finding *finding);
