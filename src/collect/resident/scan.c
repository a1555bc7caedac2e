#include "collect/resident/scan.h"

#include "base/clock.h"

#include <string.h>

enum {
    LOSS_SHARE = 50 /* a scan during which more than this part went is void */
};

struct scanned_processes VECTOR(struct scanned_process);

static struct event *pack(const struct scanned_processes *processes, const struct page_runs *runs)
{
    size_t head = processes->count * sizeof *processes->items;
    size_t tail = runs->count * sizeof *runs->items;
    struct event *event =
        event_new(EVENT_CUSTOM, 0, 0, clock_now(), sizeof(struct resident_scan) + head + tail);
    struct resident_scan *scan = event_extra(event);
    scan->count = processes->count;
    scan->processes = memcpy(scan + 1, processes->items, head);
    scan->runs = (struct page_run *)(scan->processes + scan->count);
    if (runs->items)
        memcpy(scan->runs, runs->items, tail);
    event->custom.data = scan;
    return event;
}

struct event *resident_scan_take(const struct resident_reading *readings, size_t count)
{
    AUTO(vector_free) struct scanned_processes processes = {0};
    AUTO(vector_free) struct page_runs runs = {0};
    AUTO(map_free) struct map seen = {0};
    uint64_t total = 0, lost = 0;
    for (const struct resident_reading *before = readings; before < readings + count; before++) {
        struct scanned_process process = {*before, .first_run = runs.count};
        if (pages_scan(before, count > 1 ? &seen : NULL, &runs))
            process.reading.repeated = 0;
        for (size_t i = process.first_run; i < runs.count; i++)
            if (runs.items[i].is_repeated)
                process.reading.repeated += (uint64_t)page_run_bytes(&runs.items[i]);
        process.run_count = runs.count - process.first_run;

        struct resident_reading after = resident_reading_take(before->pid, false);
        uint64_t bytes = resident_reading_bytes(before);
        uint64_t kept = after.family == before->family ? resident_reading_bytes(&after) : 0;
        total += bytes;
        lost += bytes - LESSER(bytes, kept);
        if (kept)
            vector_push(&processes, process);
    }
    return processes.items && lost <= total / LOSS_SHARE ? pack(&processes, &runs) : NULL;
}
