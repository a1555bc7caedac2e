#include "collect/resident/rows/scans.h"

#include "store/tables/resident/resident_size.h"

void scan_log_free(struct scan_log *log)
{
    vector_for_each (division, &log->kept)
        vector_free(&division->stacks);
    vector_free(&log->kept);
    map_free(&log->own_greatest);
    *log = (struct scan_log){0};
}

/* The agent's own memory does not make a peak. */
static uint64_t sum_of(const uint64_t *parts)
{
    uint64_t sum = 0;
    for (enum resident_use use = 0; use <= RESIDENT_OTHER; use++)
        sum += parts[use];
    return sum;
}

void scan_log_add(struct scan_log *log, struct process_divisions *scan)
{
    uint64_t total = 0;
    vector_for_each (division, scan) {
        total += sum_of(division->unique_bytes);
        struct map_entry *own = map_insert(&log->own_greatest, division->process);
        if (resident_exceeds(sum_of(division->bytes), own->value))
            own->value = sum_of(division->bytes);
    }
    if (scan->count && resident_exceeds(total, log->greatest_bytes)) {
        log->greatest_bytes = total;
        log->greatest_ns = scan->items[0].time_ns;
    }
    size_t count = 0;
    vector_for_each (division, &log->kept)
        if (division->time_ns == log->greatest_ns ||
            sum_of(division->bytes) == map_value(&log->own_greatest, division->process))
            log->kept.items[count++] = *division;
        else
            vector_free(&division->stacks);
    log->kept.count = count;
    vector_for_each (division, scan)
        vector_push(&log->kept, *division);
    vector_free(scan);
}

void scan_log_write(struct scan_log *log, struct store *store)
{
    vector_for_each (division, &log->kept)
        division_write(division, store);
    scan_log_free(log);
}
