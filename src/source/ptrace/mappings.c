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
/* No program unloads one library and loads another in less. */
#define REPLACEMENT_NS (50 * MICROSECOND)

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
    return (struct known_mapping){map->start, map->end, identity};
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
        const struct known_mapping *old = find_from(&mappings->known, mapping.start);
        vector_push(&current, mapping);
        if (old && memcmp(old, &mapping, sizeof mapping) == 0)
            continue;
        replaced |= replaces_another(&mappings->known, mapping);
        if (strstr(parsed.map.path, "/libasan.so") || strstr(parsed.map.path, "/liblsan.so"))
            mappings->has_leak_checker = true;
        event_queue_push(queue, event_new_map(mappings->pid, mappings->read_at, &parsed.map));
    }
    vector_free(&mappings->known);
    mappings->known = current;
    return replaced;
}

static void release(struct mappings *mappings, struct event_queue *queue, uint64_t doubtful_before)
{
    vector_for_each (event, &mappings->held) {
        if ((*event)->time < doubtful_before)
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
    release(mappings, queue, replaced ? began - REPLACEMENT_NS : 0);

    uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu;
    mappings->read_at = began;
    mappings->due_at =
        began + LESSER(USUAL_REST * cost, GREATER(LONG_REST_NS, SHORTEST_REST * cost));
}

void mappings_submit(struct mappings *mappings, struct event_queue *queue, struct event *event)
{
    uint64_t pc = registers_pc(&state_of(event)->registers);
    const struct known_mapping *mapping = find_from(&mappings->known, pc);
    vector_push(&mappings->held, event);
    if (!mapping || mapping->start > pc || event->time >= mappings->due_at)
        mappings_refresh(mappings, queue, event->tid);
}

void mappings_clear(struct mappings *mappings, struct event_queue *queue)
{
    release(mappings, queue, 0);
    vector_free(&mappings->held);
    vector_free(&mappings->known);
    *mappings = (struct mappings){.pid = mappings->pid, .read_at = clock_now()};
}
