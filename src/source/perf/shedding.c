#include "source/perf/shedding.h"

#define WINDOW (125 * MILLISECOND)
#define COPY_NS 1500  /* of one event, as bench/cores.py measures it */
#define MOST_COST 0.1 /* of the target's CPU time */
#define TRIFLE 0.01   /* of the time that passes */

static size_t count_default_counters(const struct perf_events *events)
{
    size_t count = 0;
    for (size_t series = 1; series < events->series_count; series++) {
        if (!events->series[series].optional)
            return 0; /* they may be in one group with those that were asked for */
        count += !map_find(&events->closed_running_ns, series);
    }
    return count;
}

static const char *shed(struct perf_events *events, const struct shedding *window, double series_ns,
                        double bearable_ns)
{
    const char *said = NULL;
    if (series_ns * (double)count_default_counters(events) > bearable_ns) {
        for (uint32_t series = (uint32_t)events->series_count - 1; series; series--)
            perf_events_give_up(events, series);
        said = "The program starts threads or processes so often that the default counters slowed "
               "it down. They were closed, and cover only the run's first part. Counters that are "
               "named with -e stay open.";
    } else if (events->has_burst_clock &&
               series_ns > GREATER(bearable_ns, (double)window->burst_ns)) {
        perf_events_give_up(events, SERIES_BURST);
        said = "The program starts so many brief threads that sampling them cost more time than it "
               "found. From then on, lives shorter than a period have no samples.";
    }
    return said;
}

const char *shedding_review(struct shedding *shedding, struct perf_events *events, uint64_t now)
{
    if (now < shedding->window_began + WINDOW)
        return NULL;
    struct shedding window = *shedding;
    *shedding = (struct shedding){.window_began = now};
    size_t cpus = events->rings->cpus.count;
    size_t dispensable = count_default_counters(events) + events->has_burst_clock;
    double series_ns = (double)(window.births * cpus * COPY_NS);
    double bearable_ns = TRIFLE * (double)(now - window.window_began);
    if (cpus <= FEW_CPUS || series_ns * (double)dispensable <= bearable_ns)
        return NULL;
    /* Reading it interrupts every thread that runs, so it waits for a suspicion. */
    shedding->clock_ns = perf_events_running_time(events, 0);
    if (!window.clock_ns)
        return NULL;
    return shed(events, &window, series_ns,
                GREATER(bearable_ns, MOST_COST * (double)(shedding->clock_ns - window.clock_ns)));
}
