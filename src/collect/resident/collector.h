/* The resident size over time, and kills for lack of memory. Under --heap also what the pages are
 * for, and who touches them where the agent cannot go. List it before the agent's collector. */
#pragma once

#include "collect/interface/collector.h"

struct resident_options {
    struct live_heaps *heaps; /* NULL without --heap */
    const char *program;      /* that is to be launched, or NULL */
};

extern const struct collector collector_resident;
