/* The events that are counted and sampled when the user names none. */
#pragma once

#include "source/counters/counter.h"
#include "source/counters/events/pmu.h"

/* For `dwell stat`: the clock, and unless the list has events already, the usual ones of the
 * processor, with those of the top-down split where the kernel has them. */
MUST_USE struct error *counters_add_standard(const struct pmus *pmus, struct counters *counters);
/* For a recording: those of CPI and the miss rates, and loads where they can be sampled,
 * unless the list has events of the processor already. */
MUST_USE struct error *counters_add_automatic(const struct pmus *pmus, struct counters *counters);
