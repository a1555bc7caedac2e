/* A runtime reuses addresses, and may write its file megabytes late. So an address gets a new
 * location now and then, which is named once the file tells what lay there all that while. */
#include "collect/jitdump/collector.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "collect/jitdump/dump.h"
#include "process/live_files.h"
#include "process/naming/sites.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A location serves for this part of the time since the file was found, or of the window that
     * is kept. Their number then grows with the logarithm of the run's length, and a reuse that is
     * told late costs few names. */
    LIFETIME_DIVISOR = 16,
    READ_SIZE = 1 << 20,
};

#define SHORTEST_LIFETIME (10 * MILLISECOND)

struct jit_location {
    location_id row;
    uint64_t address, first_time, last_time;
    const struct compiled_code *code; /* as far as was known at `first_time` */
    bool is_replaced;                 /* the process has other code there than the file's last */
};

struct jit_runtime {
    uint32_t pid;
    char *path;
    int descriptor; /* negative once the file has proved bad */
    uint64_t found_time;
    uint64_t expiry; /* of all current locations together, so that stacks stay shared till then */
    bool has_ended;
    struct buffer unread;
    struct jitdump dump;
    struct map current; /* by address and whether it is a call's */
    struct VECTOR(struct jit_location *) unsettled;
};

struct jitdump_collector {
    struct collector_host *host;
    struct map runtimes; /* by pid */
    struct foreign_roots roots;
};

static void read_more(struct collector_host *host, struct jit_runtime *runtime)
{
    struct buffer *unread = &runtime->unread;
    AUTO_FREE uint8_t *chunk = xmalloc(READ_SIZE);
    for (ssize_t size; (size = read(runtime->descriptor, chunk, READ_SIZE)) > 0;) {
        buffer_append(unread, chunk, (size_t)size);
        struct cursor bytes = cursor_over(unread->data, unread->size);
        AUTO_ERROR struct error *error = jitdump_read(&runtime->dump, &bytes);
        memmove(unread->data, bytes.at, unread->size = cursor_left(&bytes));
        if (error) {
            run_warn(host->store, host->run, "the rest of %s was not used: %s", runtime->path,
                     error->message);
            close(runtime->descriptor);
            runtime->descriptor = -1;
        }
    }
}

static location_id locate(struct collector_host *host, struct jit_runtime *runtime,
                          const struct stack_frame *frame)
{
    uint64_t time = host->ops->event_time(host);
    const struct compiled_code *code = jitdump_find(&runtime->dump, frame->address, time).code;
    if (time >= runtime->expiry) {
        map_free(&runtime->current);
        uint64_t span = LESSER(time - runtime->found_time, host->window_ns ?: UINT64_MAX);
        runtime->expiry = time + GREATER(span / LIFETIME_DIVISOR, SHORTEST_LIFETIME);
    }
    struct map_entry *entry = map_insert(&runtime->current, frame->address << 1 | frame->is_return);
    struct jit_location *known = entry->pointer;
    if (!known || code != known->code) {
        struct location row = {frame->address, frame->module,
                               site_of_name(host->store, frame->module, NULL, 0),
                               .is_call = frame->is_return};
        known = entry->pointer = xmalloc(sizeof *known);
        *known = (struct jit_location){location_add(host->store, &row), frame->address, time,
                                       .code = code};
        vector_push(&runtime->unsettled, known);
    }
    known->last_time = time;
    return known->row;
}

static void rewrite(void *context, const struct sampled_thread *thread, struct frame_list *list)
{
    struct jitdump_collector *collector = context;
    struct collector_host *host = collector->host;
    struct jit_runtime *runtime = map_pointer(&collector->runtimes, thread->space->pid);
    if (!runtime)
        return;
    vector_for_each (frame, &list->frames)
        if (!frame->location && module_at(host->store, frame->module)->kind == MODULE_ANONYMOUS)
            frame->location = locate(host, runtime, frame);
}

/* Runtimes patch calls and constants, so most of the bytes are enough. True if none can be read. */
static bool may_be_in_place(uint32_t pid, const struct jit_placement *placement)
{
    uint8_t bytes[JIT_CODE_KEPT];
    size_t equal = 0, size = process_read(pid, placement->address, bytes,
                                          LESSER(placement->code->size, sizeof bytes));
    for (size_t i = 0; i < size; i++)
        equal += bytes[i] == placement->code->head[i];
    return 4 * equal >= 3 * size;
}

static site_id site_of_code(struct store *store, module_id module,
                            const struct jit_placement *placement, uint64_t address)
{
    const struct compiled_code *code = placement->code;
    const struct jit_line *line = code ? jit_line_at(code, address - placement->address) : NULL;
    struct site site = *site_at(store, site_of_name(store, module, code ? code->name : NULL, 0));
    if (line) {
        site.file = text_intern(store, line->file);
        site.line = line->number;
    }
    return site_intern(store, &site);
}

/* Names it as well as can be done now, and returns whether that will stay so. */
static bool name_location(struct store *store, const struct jit_runtime *runtime,
                          struct jit_location *location)
{
    const struct jitdump *dump = &runtime->dump;
    struct jit_placement placement = jitdump_find(dump, location->address, location->last_time);
    bool is_told = dump->last_time > location->last_time;
    if (placement.code && !is_told && !runtime->has_ended && !location->is_replaced)
        location->is_replaced = !may_be_in_place(runtime->pid, &placement);
    const struct compiled_code *first =
        jitdump_find(dump, location->address, location->first_time).code;
    if (first != placement.code || (location->is_replaced && !is_told))
        placement.code = NULL;
    const struct location *row = location_at(store, location->row);
    site_id site = site_of_code(store, row->module, &placement, location->address);
    if (site != row->site)
        location_edit(store, location->row)->site = site;
    return is_told || (placement.code && dump->has_clock);
}

static void name_locations(struct collector_host *host, struct jit_runtime *runtime)
{
    read_more(host, runtime);
    size_t kept = 0;
    vector_for_each (item, &runtime->unsettled) {
        struct jit_location *location = *item;
        uint64_t key = location->address << 1 | location_at(host->store, location->row)->is_call;
        if (name_location(host->store, runtime, location) &&
            map_pointer(&runtime->current, key) != location)
            free(location);
        else
            runtime->unsettled.items[kept++] = location;
    }
    runtime->unsettled.count = kept;
}

static void runtime_free(struct jit_runtime *runtime)
{
    if (runtime->descriptor >= 0)
        close(runtime->descriptor);
    vector_for_each (location, &runtime->unsettled)
        free(*location);
    vector_free(&runtime->unsettled);
    map_free(&runtime->current);
    jitdump_free(&runtime->dump);
    buffer_free(&runtime->unread);
    free(runtime->path);
    free(runtime);
}

static void end_runtime(struct jitdump_collector *collector, uint32_t pid)
{
    struct jit_runtime *runtime = map_pointer(&collector->runtimes, pid);
    if (!runtime)
        return;
    runtime->has_ended = true;
    name_locations(collector->host, runtime);
    runtime_free(runtime);
    map_remove(&collector->runtimes, pid);
}

static void find_runtime(struct jitdump_collector *collector, const struct event *event)
{
    const char *path = event->map.path, *name = path_base(path);
    if (!text_starts_with(name, "jit-") || !text_ends_with(name, ".dump") ||
        map_find(&collector->runtimes, event->pid))
        return;
    AUTO_FREE char *root = foreign_root_of(&collector->roots, event->pid);
    AUTO_FREE char *whole = xformat("%s%s", root, path);
    struct stat status;
    int descriptor = open(whole, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &status) || !S_ISREG(status.st_mode) ||
        status.st_ino != event->map.inode) {
        run_warn(collector->host->store, collector->host->run,
                 "%s cannot be read, or is not the file that the program mapped", path);
        auto_close(&descriptor);
        return;
    }
    struct jit_runtime runtime = {event->pid, xstrdup(path), descriptor, .found_time = event->time};
    read_more(collector->host, &runtime);
    map_insert(&collector->runtimes, event->pid)->pointer = xmemdup(&runtime, sizeof runtime);
}

static struct error *open_jitdump(struct collector_host *host, const void *options, void **state)
{
    (void)options;
    *state = xmemdup(&(struct jitdump_collector){.host = host}, sizeof(struct jitdump_collector));
    stacks_add_provider(host->stacks, (struct frame_provider){rewrite, .context = *state});
    return NULL;
}

static void tick(void *state)
{
    struct jitdump_collector *collector = state;
    map_for_each (entry, &collector->runtimes)
        read_more(collector->host, entry->pointer);
}

static void take_event(void *state, const struct event *event, const struct event_place *place)
{
    (void)place;
    struct jitdump_collector *collector = state;
    if (event->type == EVENT_MAP)
        find_runtime(collector, event);
    else if (event->type == EVENT_EXEC)
        end_runtime(collector, event->pid);
}

static void flush(void *state, bool last)
{
    (void)last;
    struct jitdump_collector *collector = state;
    struct collector_host *host = collector->host;
    AUTO(vector_free) struct VECTOR(uint32_t) ended = {0};
    map_for_each (entry, &collector->runtimes)
        if (host->ops->address_space(host, (uint32_t)entry->key))
            name_locations(host, entry->pointer);
        else
            vector_push(&ended, (uint32_t)entry->key);
    vector_for_each (pid, &ended)
        end_runtime(collector, *pid);
}

static bool is_live_location(void *live, struct map_entry *entry)
{
    return live_rows_has(live, &location_schema, ((struct jit_location *)entry->pointer)->row);
}

static void forget_rows(void *state, const struct live_rows *live)
{
    struct jitdump_collector *collector = state;
    const struct collector_host *host = collector->host;
    map_for_each (entry, &collector->runtimes) {
        struct jit_runtime *runtime = entry->pointer;
        uint64_t earliest = host->ops->event_time(host);
        map_retain(&runtime->current, is_live_location, (void *)live);
        size_t kept = 0;
        vector_for_each (location, &runtime->unsettled) {
            if (!live_rows_has(live, &location_schema, (*location)->row)) {
                free(*location);
                continue;
            }
            earliest = LESSER(earliest, (*location)->first_time);
            runtime->unsettled.items[kept++] = *location;
        }
        runtime->unsettled.count = kept;
        jitdump_forget(&runtime->dump, earliest, host->ops->address_space(host, runtime->pid));
    }
}

static void close_jitdump(void *state)
{
    struct jitdump_collector *collector = state;
    map_for_each (entry, &collector->runtimes)
        runtime_free(entry->pointer);
    map_free(&collector->runtimes);
    foreign_roots_free(&collector->roots);
    free(collector);
}

const struct collector collector_jitdump = {
    .open = open_jitdump,
    .tick = tick,
    .event = take_event,
    .flush = flush,
    .forget_rows = forget_rows,
    .close = close_jitdump,
};
