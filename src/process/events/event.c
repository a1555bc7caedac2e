#include "process/events/event.h"

#include <string.h>

/* Switches far outnumber all else, so they do not carry the room for a thread's registers. */
static size_t event_size(enum event_type type)
{
    bool has_state = event_type_is_sample(type) || type == EVENT_BLOCKED;
    return has_state ? sizeof(struct event)
                     : offsetof(struct event, map) + sizeof(struct map_event);
}

struct event *event_new(enum event_type type, uint32_t pid, uint32_t tid, uint64_t time,
                        size_t extra)
{
    struct event *event = memset(xmalloc(event_size(type) + extra), 0, event_size(type));
    event->type = type;
    event->pid = pid;
    event->tid = tid;
    event->time = time;
    return event;
}

void *event_extra(struct event *event)
{
    return (char *)event + event_size(event->type);
}

struct event *event_new_named(enum event_type type, uint32_t pid, uint32_t tid, uint64_t time,
                              const char *name)
{
    size_t size = strlen(name) + 1;
    struct event *event = event_new(type, pid, tid, time, size);
    event->name = memcpy(event_extra(event), name, size);
    return event;
}

struct event *event_new_map(uint32_t pid, uint64_t time, const struct map_event *map)
{
    size_t size = strlen(map->path) + 1;
    struct event *event = event_new(EVENT_MAP, pid, pid, time, size);
    event->map = *map;
    event->map.path = memcpy(event_extra(event), map->path, size);
    return event;
}
