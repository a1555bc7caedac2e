#include "collect/resident/rows/sizes.h"

#include "base/clock.h"

enum {
    ROWS_IN_A_LIFE = 128, /* and as many again each time that it grows e-fold */
    ROWS_IN_A_STILL_WINDOW = 16,
    CHANGE_SHARE = 256,
};

static bool differs(uint64_t bytes, uint64_t other)
{
    return GREATER(bytes, other) - LESSER(bytes, other) > GREATER(bytes, other) / CHANGE_SHARE;
}

static void write_latest(struct size_log *log, struct store *store)
{
    resident_size_add(store, &log->latest);
    log->written = log->latest;
    log->greatest_written = GREATER(log->greatest_written, log->latest.bytes);
    log->latest.greatest_bytes = 0;
}

static bool is_due(const struct size_log *log, uint64_t window_ns)
{
    const struct resident_size *latest = &log->latest, *written = &log->written;
    uint64_t gap = latest->time_ns - LESSER(latest->time_ns, written->time_ns);
    uint64_t span = LESSER(latest->time_ns - log->first_ns, window_ns ? window_ns : UINT64_MAX);
    if (latest->bytes > log->greatest_written + log->greatest_written / 32 ||
        (window_ns && gap > LESSER(window_ns / ROWS_IN_A_STILL_WINDOW, 10 * SECOND)))
        return true;
    return gap > span / ROWS_IN_A_LIFE &&
           (differs(latest->bytes, written->bytes) ||
            differs(latest->greatest_bytes, latest->bytes) ||
            differs(latest->bytes - latest->repeated_bytes,
                    written->bytes - written->repeated_bytes) ||
            differs(latest->anonymous_bytes + latest->swapped_bytes,
                    written->anonymous_bytes + written->swapped_bytes));
}

void size_log_take(struct size_log *log, struct store *store, uint64_t time_ns,
                   const struct resident_reading *reading, uint64_t window_ns)
{
    uint64_t bytes = resident_reading_bytes(reading);
    uint64_t greatest = GREATER(log->latest.greatest_bytes, bytes);
    /* At first the kernel's figure may be from before the recording. */
    if (!log->kernel_greatest)
        log->first_ns = time_ns;
    else if (reading->greatest > log->kernel_greatest)
        greatest = GREATER(greatest, reading->greatest);
    log->kernel_greatest = reading->greatest;
    log->latest = (struct resident_size){GREATER(time_ns, log->latest.time_ns),
                                         bytes,
                                         reading->anonymous,
                                         reading->swapped,
                                         reading->repeated,
                                         greatest,
                                         log->latest.process};
    if (is_due(log, window_ns))
        write_latest(log, store);
}

void size_log_end(struct size_log *log, struct store *store)
{
    if (log->latest.greatest_bytes)
        write_latest(log, store);
}
