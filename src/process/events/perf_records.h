/* Turns the kernel's perf records into events, whether they come from a ring or from a file. */
#pragma once

#include "base/cursor.h"
#include "process/events/event.h"

#include <linux/perf_event.h>

/* PERF_FORMAT_LOST, which the headers of kernels before 6.0 lack. */
enum {
    READ_FORMAT_LOST = 1 << 4
};

/* `record` holds one whole record, header first, of the event that `attributes` describes. Returns
 * NULL for a malformed record, which also sets record->failed, and for a type that tells nothing.
 * A sample's `series` is left 0. */
struct event *perf_record_decode(struct cursor *record, const struct perf_event_attr *attributes,
                                 enum machine kernel);
