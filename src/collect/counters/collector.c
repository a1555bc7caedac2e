#include "collect/counters/collector.h"

#include "collect/counters/event_log.h"
#include "source/counters/events/names.h"
#include "source/counters/events/standard.h"
#include "source/counters/probe.h"
#include "source/counters/sampling.h"

#include <string.h>

/* One missing event is worth a warning. Without any of them, the run would be wasted. */
static struct error *report_missing(struct collector_host *host, const struct counters *counters)
{
    const struct counter *missing = NULL;
    bool has_one = false;
    vector_for_each (counter, counters) {
        if (counter->by_default)
            continue;
        has_one |= !counter->unavailable;
        if (!counter->unavailable)
            continue;
        missing = missing ? missing : counter;
        run_warn(host->store, host->run, "%s is unavailable: %s.", counter->name,
                 counter->unavailable);
    }
    return missing && !has_one
               ? error_new("%s is unavailable: %s. 'dwell events' lists what works here",
                           missing->name, missing->unavailable)
               : NULL;
}

static struct error *open_counters(struct collector_host *host, const void *given, void **state)
{
    const struct counters_options *options = given;
    bool by_ptrace = host->source && strcmp(host->source, "ptrace") == 0;
    if (options->events && by_ptrace)
        return error_new("-e needs perf events, so it cannot go with --source ptrace");
    if (by_ptrace || (!options->events && options->no_automatic))
        return NULL;

    AUTO(pmus_free) struct pmus pmus = pmus_read("/sys");
    AUTO(counters_free) struct counters counters = {0};
    if (options->events)
        TRY(counters_parse(&pmus, options->events, &counters));
    if (!options->no_automatic)
        TRY(counters_add_automatic(&pmus, &counters));
    counters_pair_ratios(&counters);
    TRY(sampling_prepare(&pmus, &counters, run_at(host->store, host->run)->frequency));
    counters_probe(&pmus, &counters);
    TRY(report_missing(host, &counters));
    if (counters.count)
        *state = event_log_new(host, &counters);
    return NULL;
}

const struct collector collector_counters = {
    .open = open_counters,
    .event = event_log_take,
    .flush = event_log_flush,
    .close = event_log_free,
};
