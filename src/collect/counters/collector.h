/* Samples on the events of -e, and on those that give CPI and miss rates where they exist. */
#pragma once

#include "collect/interface/collector.h"

struct counters_options {
    const char *events; /* separated by commas, or NULL */
    bool no_automatic;  /* only `events` */
};

extern const struct collector collector_counters;
