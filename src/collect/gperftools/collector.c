#include "collect/gperftools/collector.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "collect/gperftools/file.h"
#include "collect/gperftools/service.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WRITING_REST = 50 /* times as long as the last writing took */
};

#define SHORTEST_REST (100 * MILLISECOND)
#define HANDSHAKE (2 * MILLISECOND)
#define MARKER_HANDSHAKE "[libprofiler]"

struct gperftools {
    struct collector_host *host;
    struct profiler_service *service;
    struct gperftools_file file;
    sample_id next_sample;
    uint64_t started_at, written_ns, next_writing;
    bool can_rewrite;
};

/* The wait for the recorder to start or stop is not the program's doing. Names for that one stack
 * would take several times as long as all the rest of a short profile. */
static void hide_handshake(void *state, const struct sampled_thread *thread,
                           struct frame_list *list)
{
    (void)thread;
    const struct gperftools *self = state;
    struct store *store = self->host->store;
    uint64_t time = self->host->ops->event_time(self->host), stopped_at = self->service->stopped_at;
    if (time > self->started_at + HANDSHAKE && (!stopped_at || time + HANDSHAKE < stopped_at))
        return;
    vector_for_each (frame, &list->frames)
        if (text_starts_with(path_base(text_at(store, module_at(store, frame->module)->path)),
                             "libprofiler.so")) {
            struct stack_frame marker = {.location = location_of_marker(store, MARKER_HANDSHAKE)};
            frame_list_splice(list, 0, list->frames.count, &marker, 1);
            list->end = UNWIND_WHOLE;
            return;
        }
}

static struct error *open_gperftools(struct collector_host *host, const void *options, void **state)
{
    struct profiler_service *service = *(struct profiler_service *const *)options;
    struct stat status;
    struct gperftools opened = {
        .host = host,
        .service = service,
        .file = {.period_ns = SECOND / service->session.frequency / MICROSECOND * MICROSECOND,
                 .is_narrow = service->session.is_narrow},
        .next_sample = 1,
        .can_rewrite = fstat(PROFILER_OUTPUT, &status) == 0 && S_ISREG(status.st_mode),
    };
    *state = xmemdup(&opened, sizeof opened);
    stacks_add_provider(host->stacks, (struct frame_provider){hide_handshake, .context = *state});
    return NULL;
}

static void write_file(struct gperftools *self)
{
    AUTO(buffer_free) struct buffer bytes = {0};
    struct store *store = self->host->store;
    uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    gperftools_file_encode(&self->file, store, &bytes);
    lseek(PROFILER_OUTPUT, 0, SEEK_SET);
    if (!file_write_all(PROFILER_OUTPUT, bytes.data, bytes.size) ||
        (self->can_rewrite && ftruncate(PROFILER_OUTPUT, (off_t)bytes.size) != 0))
        snprintf(self->service->trouble, sizeof self->service->trouble, "cannot write %.900s: %m",
                 self->service->session.path);
    else
        self->service->trouble[0] = '\0';
    self->written_ns = self->file.total_ns;
    uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
    self->next_writing = clock_now() + GREATER(WRITING_REST * cost, SHORTEST_REST);
}

/* Whoever reads the program's standard error must not have to wait for the recorder too. */
static struct error *start(void *state)
{
    struct gperftools *self = state;
    flock(PROFILER_OUTPUT, LOCK_EX | LOCK_NB); /* for whoever wants to wait until it is whole */
    if (self->can_rewrite)
        write_file(self);
    TRY(profiler_service_start(self->service, self->host->queue));
    self->started_at = clock_now();
    dup2(STDOUT_FILENO, STDERR_FILENO);
    return NULL;
}

static void add(struct gperftools *self, stack_id stack, uint64_t weight_ns)
{
    gperftools_file_add(&self->file, stack, weight_ns);
    self->service->samples = (uint32_t)(self->file.total_ns / self->file.period_ns);
}

static void take_samples(void *state)
{
    struct gperftools *self = state;
    const struct store *store = self->host->store;
    const struct profiler_session *session = &self->service->session;
    metric_id cpu = metric_find(store, METRIC_CPU);
    metric_id wait = session->wall_time ? metric_find(store, METRIC_WAIT) : 0;
    for (; !session->filtered && self->next_sample < sample_end(store); self->next_sample++) {
        const struct sample *sample = sample_at(store, self->next_sample);
        metric_id metric = measure_at(store, sample->measure)->metric;
        uint32_t pid = process_at(store, thread_at(store, sample->thread)->process)->pid;
        if ((metric == cpu || metric == wait) && pid == (uint32_t)self->service->pid)
            add(self, sample->stack, sample->weight);
    }
}

static void obey(struct gperftools *self, uint32_t pid, const struct profiler_order *order)
{
    if (order->verb == PROFILER_SAMPLE) {
        add(self, host_stack(self->host, pid, &order->state), order->weight_ns);
        return;
    }
    self->host->ops->charge_samples(self->host);
    take_samples(self);
    if (self->can_rewrite)
        write_file(self);
    profiler_service_reply(self->service, order->asker);
}

static void take_event(void *state, const struct event *event,
                       const struct event_place *place __attribute__((unused)))
{
    struct gperftools *self = state;
    if (event->type == EVENT_CUSTOM && event->custom.owner == self->service) {
        obey(self, event->pid, event->custom.data);
    } else if (event->type == EVENT_MAP && event->pid == (uint32_t)self->service->pid) {
        uint64_t bias = 0;
        module_id module = host_module_at(self->host, event->pid, event->map.start, &bias);
        if (module)
            gperftools_file_map(&self->file, &event->map, module, bias);
    }
}

static void tick(void *state)
{
    struct gperftools *self = state;
    take_samples(self);
    if (self->can_rewrite && self->file.total_ns != self->written_ns &&
        clock_now() >= self->next_writing)
        write_file(self);
}

/* The file holds no names, so it need not wait for them. */
static void finish(void *state)
{
    take_samples(state);
    write_file(state);
}

static void flush(void *state, bool last __attribute__((unused)))
{
    struct gperftools *self = state;
    take_samples(self);
    self->next_sample = 1;
}

static void keep_rows(void *state, struct live_rows *live)
{
    map_for_each (entry, &((struct gperftools *)state)->file.weights)
        live_rows_add(live, &stack_schema, (stack_id)entry->key);
}

static void close_gperftools(void *state)
{
    struct gperftools *self = state;
    profiler_service_stop(self->service);
    gperftools_file_free(&self->file);
    free(self);
}

const struct collector collector_gperftools = {
    .open = open_gperftools,
    .start = start,
    .tick = tick,
    .event = take_event,
    .finish = finish,
    .flush = flush,
    .keep_rows = keep_rows,
    .close = close_gperftools,
};
