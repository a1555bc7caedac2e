#include "collect/resident/collector.h"

#include "base/clock.h"
#include "collect/resident/faults.h"
#include "collect/resident/rows/scans.h"
#include "collect/resident/rows/sizes.h"
#include "collect/resident/watcher.h"
#include "store/tables/property.h"
#include "store/tables/resident/oom_kill.h"

#include <signal.h>
#include <string.h>

/* By then the agent has started, if it ever will. */
#define AGENT_START_NS (250 * MILLISECOND)
#define AGENT_START_BYTES (UINT64_C(8) << 20)

struct resident_process {
    thread_id thread;
    struct size_log sizes;
    struct touch_log touches;
    uint64_t program_began_ns;
    bool has_agent;
};

struct resident_collector {
    struct collector_host *host;
    struct resident_options options;
    struct resident_watcher *watcher;
    struct map processes; /* by pid */
    struct scan_log scans;
    struct VECTOR(struct oom_kill) kills;
    uint32_t fault_series;
    uint64_t patience_ns;
    uint64_t time_ns; /* of the last reading */
    uint64_t launcher_bytes, largest_bytes, limit_bytes;
    bool sees_faults;
};

static struct error *open_resident(struct collector_host *host, const void *options, void **state)
{
    struct resident_collector *self = *state = xcalloc(1, sizeof *self);
    self->host = host;
    self->options = *(const struct resident_options *)options;
    if (self->options.heaps && !(host->source && !strcmp(host->source, "ptrace"))) {
        struct extra_event faults = fault_event_for(self->options.program);
        self->fault_series = host_add_event(host, &faults);
        self->patience_ns = (faults.attributes.freq ? 4 : 20) * MILLISECOND;
    }
    return NULL;
}

static struct error *start(void *state)
{
    struct resident_collector *self = state;
    struct collector_host *host = self->host;
    const struct run *run = run_at(host->store, host->run);
    self->sees_faults = self->fault_series && !strcmp(text_at(host->store, run->source), "perf");
    if (!self->sees_faults)
        self->patience_ns = 8 * SECOND / run->frequency;
    struct watcher_options options = {host->queue, host->launched, self->options.heaps,
                                      self->options.heaps ? self->options.heaps->hold : NULL,
                                      self->host->window_ns};
    if (host->launched)
        self->launcher_bytes = resident_reading_take(host->launched, false).greatest;
    return watcher_start(&options, &self->watcher);
}

static void tick(void *state)
{
    struct resident_collector *self = state;
    watcher_set_paused(self->watcher, self->host->ops->is_paused(self->host));
}

static const struct heap_blocks *blocks_of(const struct resident_collector *self, uint32_t pid)
{
    return self->options.heaps ? live_heaps_blocks(self->options.heaps, pid) : NULL;
}

/* Where the agent is, its samples tell more than the touches do. */
static void note_agent(struct resident_collector *self, uint32_t pid,
                       struct resident_process *process)
{
    if (!process->has_agent && blocks_of(self, pid)) {
        process->has_agent = true;
        touch_log_free(&process->touches);
    }
}

static bool surely_lacks_agent(const struct resident_collector *self,
                               const struct resident_process *process)
{
    return self->time_ns > process->program_began_ns + AGENT_START_NS ||
           process->touches.all_bytes > AGENT_START_BYTES;
}

static void end_program(struct resident_collector *self, struct resident_process *process)
{
    touch_log_settle(&process->touches, self->host->store, process->thread);
    if (surely_lacks_agent(self, process))
        touch_log_write(&process->touches, self->host->store);
    touch_log_free(&process->touches);
    process->has_agent = false;
}

static void end_process(struct resident_collector *self, struct resident_process *process)
{
    size_log_end(&process->sizes, self->host->store);
    end_program(self, process);
    free(process);
}

static void meet_process(struct resident_collector *self, const struct event *event,
                         thread_id thread)
{
    process_id row = thread_at(self->host->store, thread)->process;
    struct map_entry *entry = map_insert(&self->processes, event->pid);
    struct resident_process *process = entry->pointer;
    if (process && process->sizes.latest.process != row)
        end_process(self, TAKE(process));
    if (process && event->type != EVENT_EXEC)
        return;
    if (process) {
        note_agent(self, event->pid, process);
        end_program(self, process);
    } else {
        process = entry->pointer = xcalloc(1, sizeof *process);
        process->sizes.latest.process = row;
        watcher_add(self->watcher, event->pid);
    }
    process->thread = thread;
    process->program_began_ns = host_time(self->host, event->time);
}

static void take_news(struct resident_collector *self, const struct resident_news *news)
{
    const struct resident_reading *reading = &news->reading;
    struct resident_process *process = map_pointer(&self->processes, reading->pid);
    struct store *store = self->host->store;
    if (!process)
        return;
    if (reading->is_gone) {
        if (news->follows_oom_kill)
            vector_push(&self->kills,
                        (struct oom_kill){self->time_ns, process->sizes.latest.process,
                                          reading->died_of_sigkill});
        map_remove(&self->processes, reading->pid);
        end_process(self, process);
        return;
    }
    if (self->host->ops->is_paused(self->host)) {
        process->sizes.kernel_greatest = reading->greatest;
        touch_log_free(&process->touches);
        return;
    }
    size_log_take(&process->sizes, store, self->time_ns, reading, self->host->window_ns);
    if (resident_reading_bytes(reading) >= self->largest_bytes) {
        self->largest_bytes = resident_reading_bytes(reading);
        self->limit_bytes = news->limit_bytes;
    }
    note_agent(self, reading->pid, process);
    if (self->options.heaps && !process->has_agent)
        touch_log_read(&process->touches, store, self->time_ns, reading, process->thread,
                       self->patience_ns);
}

static void take_scan(struct resident_collector *self, const struct resident_scan *scan,
                      uint64_t time_ns)
{
    uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    struct process_divisions divisions = {0};
    for (const struct scanned_process *one = scan->processes; one < scan->processes + scan->count;
         one++) {
        uint32_t pid = one->reading.pid;
        const struct resident_process *process = map_pointer(&self->processes, pid);
        /* The news of an exit, which ends its blocks, may come a moment before its pages go. */
        if (!process || (process->has_agent && !blocks_of(self, pid)))
            continue;
        struct process_division division = {process->sizes.latest.process, .time_ns = time_ns};
        division_make(&(struct division_input){one, scan->runs,
                                               self->host->ops->address_space(self->host, pid),
                                               blocks_of(self, pid), &process->touches,
                                               process->thread},
                      &division);
        vector_push(&divisions, division);
    }
    scan_log_add(&self->scans, &divisions);
    watcher_note_cost(self->watcher, clock_read(CLOCK_THREAD_CPUTIME_ID) - began);
}

static void take_sample(struct resident_collector *self, const struct event *event,
                        const struct event_place *place)
{
    const struct sample_event *taken = &event->sample;
    struct resident_process *process = map_pointer(&self->processes, event->pid);
    bool is_fault = self->sees_faults && taken->series == self->fault_series;
    if (process && !process->has_agent && taken->weight && (is_fault || !taken->series))
        touch_log_sample(&process->touches, taken,
                         (struct sample){host_time(self->host, event->time), taken->weight,
                                         place->thread, place->stack, .count = 1},
                         self->sees_faults ? is_fault
                                           : taken->mode != CPU_MODE_USER && !taken->in_call);
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    struct resident_collector *self = state;
    const void *owner = event->type == EVENT_CUSTOM ? event->custom.owner : NULL;
    if (owner == &watcher_sends_news) {
        const struct resident_news *news = event->custom.data;
        self->time_ns = host_time(self->host, event->time) / MICROSECOND * MICROSECOND;
        for (size_t i = 0; i < event->custom.size / sizeof *news; i++)
            take_news(self, &news[i]);
    } else if (owner == &watcher_sends_scan && !self->host->ops->is_paused(self->host)) {
        take_scan(self, event->custom.data, host_time(self->host, event->time));
    } else if (event->type == EVENT_FORK || event->type == EVENT_FOUND ||
               event->type == EVENT_EXEC) {
        if (place->thread)
            meet_process(self, event, place->thread);
    } else if (event->type == EVENT_SAMPLE && self->options.heaps) {
        take_sample(self, event, place);
    } else if (event->type == EVENT_EXIT && map_find(&self->processes, event->pid)) {
        note_agent(self, event->pid, map_pointer(&self->processes, event->pid));
    }
}

static void finish(void *state)
{
    struct resident_collector *self = state;
    const struct run *run = run_at(self->host->store, self->host->run);
    AUTO(vector_free) struct resident_news_list last = {0};
    watcher_stop(TAKE(self->watcher), &last);
    self->time_ns = run->wall_ns;
    vector_for_each (news, &last)
        take_news(self, news);
    map_for_each (entry, &self->processes)
        end_process(self, entry->pointer);
    map_free(&self->processes);
    /* The kernel's figure counts the launcher's memory from before the exec. */
    if (run->peak_memory_bytes > self->launcher_bytes + self->launcher_bytes / 2)
        run_add_property(self->host->store, self->host->run, PROPERTY_RESIDENT_PEAK, NULL,
                         run->peak_memory_bytes);
}

/* A launched program's status says whether it was the victim, and it is known only at the end. */
static void write_kills(struct resident_collector *self, bool last)
{
    struct store *store = self->host->store;
    const struct run *run = run_at(store, self->host->run);
    size_t waiting = 0;
    vector_for_each (kill, &self->kills) {
        if (process_at(store, kill->process)->pid != self->host->launched) {
            oom_kill_add(store, kill);
        } else if (!last) {
            self->kills.items[waiting++] = *kill;
        } else if (kill->died_of_sigkill || run->exit_status == 128 + SIGKILL) {
            kill->died_of_sigkill = true;
            oom_kill_add(store, kill);
        }
    }
    self->kills.count = waiting;
}

static void flush(void *state, bool last)
{
    struct resident_collector *self = state;
    scan_log_write(&self->scans, self->host->store);
    write_kills(self, last);
    map_for_each (entry, &self->processes) {
        struct resident_process *process = entry->pointer;
        if (surely_lacks_agent(self, process))
            touch_log_write(&process->touches, self->host->store);
    }
    if (self->limit_bytes)
        run_add_property(self->host->store, self->host->run, PROPERTY_MEMORY_LIMIT, NULL,
                         self->limit_bytes);
}

static void keep_rows(void *state, struct live_rows *live)
{
    struct resident_collector *self = state;
    vector_for_each (kill, &self->kills)
        live_rows_add_targets(live, &oom_kill_schema, kill);
    map_for_each (entry, &self->processes) {
        const struct resident_process *process = entry->pointer;
        live_rows_add(live, &thread_schema, process->thread);
        touch_log_keep_rows(&process->touches, live);
    }
}

static void close_resident(void *state)
{
    struct resident_collector *self = state;
    if (self->watcher)
        watcher_stop(self->watcher, NULL);
    map_for_each (entry, &self->processes) {
        touch_log_free(&((struct resident_process *)entry->pointer)->touches);
        free(entry->pointer);
    }
    map_free(&self->processes);
    scan_log_free(&self->scans);
    vector_free(&self->kills);
    free(self);
}

const struct collector collector_resident = {
    .open = open_resident,
    .start = start,
    .tick = tick,
    .event = take_event,
    .finish = finish,
    .flush = flush,
    .keep_rows = keep_rows,
    .close = close_resident,
};
