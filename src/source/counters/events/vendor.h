/* The processor makers' own event names, which libpfm4 knows. It is loaded on first use. */
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>

/* error->code is ENOENT when the name is unknown for this processor. */
MUST_USE struct error *vendor_event_encode(const char *name, struct perf_event_attr *attributes);

typedef void vendor_event_visitor(void *context, const char *name, const char *description);
/* Visits each event of this processor's cores, once for each of its unit masks. */
MUST_USE struct error *vendor_events_visit(vendor_event_visitor *visit, void *context);
