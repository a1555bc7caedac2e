/* A scan of the pages of all recorded processes. Its parts lie in the event that carries it. */
#pragma once

#include "collect/resident/pages.h"
#include "process/events/event.h"

struct scanned_process {
    struct resident_reading reading; /* just before the scan; `repeated` is by the scan */
    size_t first_run, run_count;     /* none where dwell may not read its pages */
};

struct resident_scan {
    struct scanned_process *processes; /* the oldest first */
    size_t count;
    struct page_run *runs;
};

/* An EVENT_CUSTOM without an owner, whose data is a struct resident_scan. NULL if memory was given
 * back meanwhile, so that the scan is of no one moment. */
struct event *resident_scan_take(const struct resident_reading *readings, size_t count);
