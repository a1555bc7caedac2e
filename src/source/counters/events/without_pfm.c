/* In place of vendor.c. */
#include "base/system/library.h"
#include "source/counters/events/vendor.h"

struct error *vendor_event_encode(const char *name, struct perf_event_attr *attributes)
{
    (void)name, (void)attributes;
    return library_left_out("libpfm4");
}

struct error *vendor_events_visit(vendor_event_visitor *visit, void *context)
{
    (void)visit, (void)context;
    return library_left_out("libpfm4");
}
