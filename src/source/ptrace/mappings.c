#include "source/ptrace/mappings.h"

#include "base/clock.h"
#include "base/hash.h"
#include "source/procfs.h"

enum {
    /* Rest this many times as long as a reading took; fewer, if that would be long. */
    USUAL_REST = 30,
    SHORTEST_REST = 10,
};

#define LONG_REST_NS (20 * MILLISECOND)
/* No thread is held for a longer reading. */
#define QUICK_READING_NS (300 * MICROSECOND)
/* Every program loads libraries as it starts, but few unload any. */
#define AFTER_LOADING_NS (20 * MILLISECOND)
#define AFTER_UNLOADING_NS SECOND

static struct thread_state *state_of(struct event *event)
{
    return event->type == EVENT_SAMPLE ? &event->sample.state : &event->blocked.state;
}

/* The first mapping that ends after `address`, or NULL. */
static const struct known_mapping *find_from(const struct known_mappings *known, uint64_t address)
{
    size_t low = 0, high = known->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (known->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < known->count ? &known->items[low] : NULL;
}

static struct known_mapping describe(const struct map_event *map)
{
    uint64_t identity = map->inode
                            ? hash_mix(hash_mix(map->device, map->inode), map->start - map->offset)
                            : hash_bytes(map->path, strlen(map->path));
    return (struct known_mapping){map->start, map->end, identity, map->inode != 0};
}

static bool is_known(const struct known_mappings *known, struct known_mapping mapping)
{
    const struct known_mapping *old = find_from(known, mapping.start);
    return old && old->start == mapping.start && old->end == mapping.end &&
           old->identity == mapping.identity;
}

static bool holds_address(const struct known_mappings *known, uint64_t address)
{
    const struct known_mapping *mapping = find_from(known, address);
    return mapping && mapping->start <= address;
}

static void expect_changes(struct mappings *mappings, uint64_t length)
{
    mappings->changing_until = GREATER(mappings->changing_until, clock_now() + length);
}

static bool replaces_another(const struct known_mappings *known, struct known_mapping mapping)
{
    for (const struct known_mapping *old = find_from(known, mapping.start);
         old && old <= vector_last(known) && old->start < mapping.end; old++)
        if (old->identity != mapping.identity)
            return true;
    return false;
}

/* Returns whether a mapping took the place of another. */
static bool push_changes(struct mappings *mappings, struct event_queue *queue, char *text)
{
    struct known_mappings current = {0};
    struct maps_line parsed;
    bool replaced = false;
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *permissions = strchr(line, ' ');
        if (!permissions || strnlen(permissions, 4) < 4 || permissions[3] != 'x' ||
            !procfs_parse_maps_line(line, &parsed))
            continue;
        struct known_mapping mapping = describe(&parsed.map);
        vector_push(&current, mapping);
        if (is_known(&mappings->known, mapping))
            continue;
        if (mapping.is_file)
            expect_changes(mappings, AFTER_LOADING_NS);
        replaced |= replaces_another(&mappings->known, mapping);
        event_queue_push(queue, event_new_map(mappings->pid, mappings->read_at, &parsed.map));
    }
    vector_for_each (old, &mappings->known)
        if (old->is_file && !is_known(&current, *old))
            expect_changes(mappings, AFTER_UNLOADING_NS);
    vector_free(&mappings->known);
    mappings->known = current;
    return replaced;
}

static void release(struct mappings *mappings, struct event_queue *queue, bool is_doubtful)
{
    vector_for_each (event, &mappings->held) {
        if (is_doubtful)
            *state_of(*event) = (struct thread_state){0};
        event_queue_push(queue, *event);
    }
    mappings->held.count = 0;
}

void mappings_refresh(struct mappings *mappings, struct event_queue *queue, uint32_t tid)
{
    uint64_t began = clock_now(), cpu = clock_read(CLOCK_THREAD_CPUTIME_ID);
    AUTO_FREE char *text = procfs_read_maps(mappings->pid, tid);
    bool replaced = text && push_changes(mappings, queue, text);
    release(mappings, queue, replaced);

    uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu;
    mappings->read_at = began;
    mappings->cost = mappings->cost ? LESSER(cost, 2 * mappings->cost) : cost;
    mappings->due_at =
        began + LESSER(USUAL_REST * cost, GREATER(LONG_REST_NS, SHORTEST_REST * cost));
}

bool mappings_are_changing(const struct mappings *mappings, uint64_t pc, uint64_t now)
{
    return mappings->cost < QUICK_READING_NS &&
           (now < mappings->changing_until || (pc && !holds_address(&mappings->known, pc)));
}

void mappings_submit(struct mappings *mappings, struct event_queue *queue, struct event *event)
{
    uint64_t pc = registers_pc(&state_of(event)->registers);
    vector_push(&mappings->held, event);
    if (!holds_address(&mappings->known, pc) || event->time >= mappings->due_at)
        mappings_refresh(mappings, queue, event->tid);
}

void mappings_clear(struct mappings *mappings, struct event_queue *queue)
{
    release(mappings, queue, false);
    vector_free(&mappings->held);
    vector_free(&mappings->known);
    *mappings = (struct mappings){.pid = mappings->pid, .read_at = clock_now()};
}
