#include "source/perf/events.h"

#include "arch/perf_registers.h"
#include "process/events/perf_records.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LEAST_BURST_SPEEDUP = 4,
    MOST_EVENTS_WITH_BURSTS = 1024, /* with more, starting a burst takes longer than it lasts */
};

static bool follows_tasks(const struct source_options *options)
{
    return options->target->kind == TARGET_LAUNCHED || options->target->kind == TARGET_PROCESS;
}

static void plan_series(struct extra_event *event, const struct source_options *options)
{
    struct perf_event_attr *attributes = &event->attributes, common = ring_attributes();
    attributes->size = common.size;
    attributes->use_clockid = attributes->sample_id_all = 1;
    attributes->clockid = common.clockid;
    attributes->inherit = follows_tasks(options);
    attributes->inherit_thread = options->target->alone;
    attributes->disabled = !event->joins_previous;
    attributes->enable_on_exec =
        attributes->disabled && options->target->kind == TARGET_LAUNCHED && !options->paused;
    attributes->read_format |= PERF_FORMAT_TOTAL_TIME_RUNNING;
    /* With a fixed period, this bit would make a software event sample each of its counts. */
    attributes->sample_type |= common.sample_type | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
                               PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                               (attributes->freq ? PERF_SAMPLE_PERIOD : 0);
    if (!attributes->exclude_kernel)
        attributes->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attributes->exclude_callchain_user = 1;
    attributes->sample_regs_user = perf_registers_mask(machine_native());
}

void perf_events_plan(struct perf_events *events, const struct source_options *options,
                      const struct rings *rings, uint64_t period)
{
    *events = (struct perf_events){
        .rings = rings,
        .series_count = 1 + options->extra_event_count,
        .series = xcalloc(1 + options->extra_event_count, sizeof *events->series),
        .sideband = ring_attributes(),
        .flags = options->target->kind == TARGET_CGROUP ? PERF_FLAG_PID_CGROUP : 0,
    };
    events->series[0].name = "perf_event_open";
    events->series[0].attributes = (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = follows_tasks(options) ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = period,
        .read_format = READ_FORMAT_LOST,
        .exclude_hv = 1,
        .exclude_idle = 1,
    };
    for (size_t i = 0; i < events->series_count; i++) {
        if (i)
            events->series[i] = options->extra_events[i - 1];
        plan_series(&events->series[i], options);
    }
    events->has_burst_clock =
        follows_tasks(options) && period >= LEAST_BURST_SPEEDUP * BURST_PERIOD;
    events->burst_clock = events->series[0].attributes;
    events->burst_clock.sample_period = BURST_PERIOD;
    events->burst_clock.enable_on_exec = 0;
    events->sideband.inherit = follows_tasks(options);
    events->sideband.inherit_thread = options->target->alone;
    events->sideband.enable_on_exec = options->target->kind == TARGET_LAUNCHED;
    events->sideband.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | READ_FORMAT_LOST;
    struct perf_event_attr *sideband = perf_events_attributes(events, SERIES_SIDEBAND);
    sideband->mmap = sideband->mmap2 = sideband->build_id = sideband->comm = sideband->comm_exec =
        sideband->task = 1;
    sideband->context_switch = follows_tasks(options) && options->waits;
}

static uint32_t sideband_series(const struct perf_events *events)
{
    return events->rings->is_shared ? 0 : SERIES_SIDEBAND;
}

struct perf_event_attr *perf_events_attributes(struct perf_events *events, uint32_t series)
{
    series = series == SERIES_SIDEBAND ? sideband_series(events) : series;
    return series == SERIES_SIDEBAND ? &events->sideband
           : series == SERIES_BURST  ? &events->burst_clock
                                     : &events->series[series].attributes;
}

/* Gives up one thing that an older kernel, or an ordinary user, may not have. */
static bool ask_for_less(struct perf_event_attr *attributes, int refusal)
{
    if (refusal == EINVAL && (attributes->read_format & READ_FORMAT_LOST)) {
        attributes->read_format &= ~(uint64_t)READ_FORMAT_LOST;
    } else if (refusal == EINVAL && attributes->inherit_thread) {
        attributes->inherit_thread = 0; /* the recorder then drops the events of children */
    } else if (refusal == EINVAL && attributes->build_id) {
        attributes->build_id = 0;
    } else if ((refusal == EACCES || refusal == EPERM) && !attributes->exclude_kernel) {
        attributes->exclude_kernel = 1;
        attributes->sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
    } else {
        return false;
    }
    return true;
}

/* Returns the descriptor, or -1 with errno set. */
static int open_one(struct perf_events *events, uint32_t series, int pid,
                    const struct cpu_rings *pair, int group)
{
    struct perf_event_attr *planned = perf_events_attributes(events, series);
    struct perf_event_attr attributes = *planned;
    if (series != SERIES_SIDEBAND)
        attributes.sample_stack_user =
            series == SERIES_BURST ? pair->stack_bytes / 2 & ~7u : pair->stack_bytes;
    /* The layout of a series' records is settled by its first event. */
    bool is_first = true;
    for (size_t i = 0; i < events->opened.count && is_first; i++)
        is_first = events->opened.items[i].series != series;
    int descriptor;
    while ((descriptor = perf_open(&attributes, pid, pair->cpu, group, events->flags)) < 0)
        if (!is_first || !ask_for_less(&attributes, errno))
            return -1;
    *planned = attributes;
    vector_push(&events->opened, (struct opened_event){descriptor, series});
    uint64_t id = 0;
    const struct ring *ring = series == SERIES_SIDEBAND ? &pair->sideband : &pair->samples;
    if (ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) ||
        ioctl(descriptor, PERF_EVENT_IOC_ID, &id))
        return -1;
    if (series && series != SERIES_SIDEBAND)
        map_insert(&events->series_by_id, id)->value = series;
    return descriptor;
}

/* On a hybrid processor an event exists on some CPUs only, and the others do not know its kind. */
static struct error *open_extra_events(struct perf_events *events, int pid,
                                       const struct cpu_mask *cpus)
{
    size_t count = events->rings->cpus.count;
    AUTO_FREE int *leaders = xcalloc(count, sizeof *leaders);
    for (uint32_t series = 1; series < events->series_count; series++) {
        const struct extra_event *event = &events->series[series];
        if (map_find(&events->closed_running_ns, series))
            continue;
        bool is_open = false, is_refused = false;
        for (size_t i = 0; i < count; i++) {
            const struct cpu_rings *pair = &events->rings->cpus.items[i];
            if (!cpu_mask_has(cpus, pair->cpu) || (event->joins_previous && leaders[i] < 0))
                continue;
            int descriptor =
                open_one(events, series, pid, pair, event->joins_previous ? leaders[i] : -1);
            is_open |= descriptor >= 0;
            is_refused |= descriptor < 0 && errno != ENOENT && errno != ESRCH;
            if (!event->joins_previous)
                leaders[i] = descriptor;
        }
        if (!is_open && !event->optional && !events->is_running)
            return error_errno("cannot sample %s", event->name);
        if (is_refused && (is_open || !event->optional))
            events->partial = event->name;
    }
    return NULL;
}

struct error *perf_events_open(struct perf_events *events, int pid, const struct cpu_mask *cpus)
{
    vector_for_each (pair, &events->rings->cpus)
        if (cpu_mask_has(cpus, pair->cpu) &&
            ((!events->rings->is_shared && open_one(events, SERIES_SIDEBAND, pid, pair, -1) < 0) ||
             open_one(events, 0, pid, pair, -1) < 0))
            return error_errno("perf_event_open");
    vector_for_each (pair, &events->rings->cpus)
        if (cpu_mask_has(cpus, pair->cpu))
            events->has_burst_clock =
                events->has_burst_clock && events->opened.count < MOST_EVENTS_WITH_BURSTS &&
                (open_one(events, SERIES_BURST, pid, pair, -1) >= 0 || errno == ESRCH);
    return open_extra_events(events, pid, cpus);
}

void perf_events_note_start(struct perf_events *events)
{
    events->is_running = true;
    events->sideband.enable_on_exec = 0;
    for (size_t i = 0; i < events->series_count; i++)
        events->series[i].attributes.enable_on_exec = 0;
}

void perf_events_close_from(struct perf_events *events, size_t first)
{
    while (events->opened.count > first)
        close(events->opened.items[--events->opened.count].descriptor);
}

void perf_events_give_up(struct perf_events *events, uint32_t series)
{
    uint64_t running_ns = perf_events_running_time(events, series);
    map_insert(&events->closed_running_ns, series)->value = running_ns;
    events->has_burst_clock &= series != SERIES_BURST;
    size_t kept = 0;
    vector_for_each (event, &events->opened)
        if (event->series == series)
            close(event->descriptor);
        else
            events->opened.items[kept++] = *event;
    events->opened.count = kept;
}

int perf_events_pin(int tid)
{
    struct perf_event_attr attributes = ring_attributes();
    return perf_open(&attributes, tid, -1, -1, 0);
}

void perf_events_close(struct perf_events *events)
{
    perf_events_close_from(events, 0);
    vector_free(&events->opened);
    map_free(&events->closed_running_ns);
    map_free(&events->series_by_id);
    free(events->series);
}

void perf_events_enable_sideband(const struct perf_events *events, size_t first)
{
    for (size_t i = first; i < events->opened.count; i++)
        if (events->opened.items[i].series == sideband_series(events))
            ioctl(events->opened.items[i].descriptor, PERF_EVENT_IOC_ENABLE, 0);
}

void perf_events_enable_samples(const struct perf_events *events, size_t first, bool enabled)
{
    for (size_t i = first; i < events->opened.count; i++) {
        const struct opened_event *event = &events->opened.items[i];
        if (event->series < events->series_count && event->series != sideband_series(events) &&
            !events->series[event->series].joins_previous)
            ioctl(event->descriptor, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

size_t perf_events_count(const struct perf_events *events, uint32_t series)
{
    size_t count = 0;
    vector_for_each (event, &events->opened)
        count += event->series == series;
    return count;
}

void perf_events_start_burst(const struct perf_events *events, size_t first, size_t count)
{
    size_t all = perf_events_count(events, SERIES_BURST), index = 0;
    vector_for_each (event, &events->opened)
        if (event->series == SERIES_BURST && (index++ + all - first) % all < count)
            ioctl(event->descriptor, PERF_EVENT_IOC_ENABLE, 0);
}

void perf_events_end_burst(const struct perf_events *events)
{
    vector_for_each (event, &events->opened)
        if (event->series == SERIES_BURST)
            ioctl(event->descriptor, PERF_EVENT_IOC_DISABLE, 0);
}

static uint64_t sum_word(const struct perf_events *events, uint32_t series, size_t index)
{
    uint64_t sum = 0, words[128];
    vector_for_each (event, &events->opened)
        if (event->series == series &&
            read(event->descriptor, words, sizeof words) > (ssize_t)(index * sizeof *words))
            sum += words[index];
    return sum;
}

uint64_t perf_events_running_time(struct perf_events *events, uint32_t series)
{
    uint64_t format = perf_events_attributes(events, series)->read_format;
    return map_value(&events->closed_running_ns, series) +
           sum_word(events, series, format & PERF_FORMAT_TOTAL_TIME_ENABLED ? 2 : 1);
}

uint64_t perf_events_lost(const struct perf_events *events, uint32_t series)
{
    return sum_word(events, series, 2);
}
