#include "source/counters/meter.h"

#include "source/counters/probe.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void close_from(struct meter *meter, size_t first)
{
    while (meter->count > first)
        close(meter->items[--meter->count].descriptor);
}

static int find_leader(const struct meter *meter, size_t group_start,
                       const struct encoding *encoding)
{
    for (size_t i = group_start; i < meter->count; i++)
        if (encodings_share_pmu(meter->items[i].encoding, encoding))
            return meter->items[i].descriptor;
    return -1;
}

static struct error *open_all(struct meter *meter, const struct counters *counters, pid_t thread,
                              unsigned flags)
{
    size_t group_start = meter->count;
    for (uint32_t i = 0; i < counters->count; i++) {
        const struct counter *counter = &counters->items[i];
        if (!i || !counter->group || counter->group != counter[-1].group)
            group_start = meter->count;
        vector_for_each (encoding, &counter->encodings) {
            int leader = find_leader(meter, group_start, encoding);
            struct perf_event_attr attributes = encoding->attributes;
            attributes.read_format =
                PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
            attributes.disabled = leader < 0;
            attributes.enable_on_exec = leader < 0 && flags & METER_FROM_EXEC;
            attributes.inherit = (flags & METER_DESCENDANTS) != 0;
            int descriptor = counter_open(&attributes, thread, -1, leader);
            if (descriptor < 0)
                return error_errno("the kernel refuses to count for this program");
            vector_push(meter, (struct meter_part){descriptor, i, encoding, leader < 0});
        }
    }
    return NULL;
}

struct error *meter_add_thread(struct meter *meter, const struct counters *counters, pid_t thread,
                               unsigned flags)
{
    size_t first = meter->count;
    struct error *error = open_all(meter, counters, thread, flags);
    if (error)
        close_from(meter, first);
    for (size_t i = first; i < meter->count && !(flags & METER_FROM_EXEC); i++)
        if (meter->items[i].leads)
            ioctl(meter->items[i].descriptor, PERF_EVENT_IOC_ENABLE, 0);
    return error;
}

struct meter_reading *meter_read(const struct meter *meter, const struct counters *counters)
{
    struct meter_reading *readings = xcalloc(counters->count + 1, sizeof *readings);
    vector_for_each (part, meter) {
        struct {
            uint64_t count, enabled_ns, running_ns;
        } values;
        if (read(part->descriptor, &values, sizeof values) != sizeof values)
            continue;
        struct meter_reading *reading = &readings[part->counter];
        reading->count += (double)values.count;
        reading->running_ns += (double)values.running_ns;
        /* Each kind of core's part is enabled all the time, and runs only on its own cores. */
        if (part->encoding == counters->items[part->counter].encodings.items)
            reading->enabled_ns += (double)values.enabled_ns;
    }
    return readings;
}

void meter_close(struct meter *meter)
{
    close_from(meter, 0);
    vector_free(meter);
}

double meter_estimate(const struct counter *counter, struct meter_reading reading)
{
    if (counter->unavailable || (reading.enabled_ns > 0 && reading.running_ns <= 0))
        return NAN;
    /* Time on cores that lack the event must not be taken for time without a counter. */
    bool partial = reading.running_ns < reading.enabled_ns && !counter->some_cores;
    return reading.count * counter->scale * (partial ? reading.enabled_ns / reading.running_ns : 1);
}
