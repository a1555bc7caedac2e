#include "source/ptrace/maps/mappings.h"

#include "arch/calling.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/search.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "process/procfs.h"
#include "source/ptrace/maps/first_page.h"
#include "source/threads/watch.h"

#include <limits.h>
#include <unistd.h>

enum {
    /* Rest this many times as long as a reading took; fewer, if that would be long. */
    USUAL_REST = 30,
    SHORTEST_REST = 10,
    CALM_REST = 200, /* when nothing was loaded or unloaded for a while */
    MOST_FORMER = 16,
    VERIFIED_STACK = 64 << 10, /* of a deeper one, whatever it may point into is verified */
};

#define LONG_REST_NS (20 * MILLISECOND)
/* No thread is held for a longer reading. */
#define QUICK_READING_NS (300 * MICROSECOND)
/* Every program loads libraries as it starts, but few unload any. */
#define AFTER_LOADING_NS (20 * MILLISECOND)
#define AFTER_UNLOADING_NS SECOND
#define UNTIL_CALM_NS (500 * MILLISECOND)

static struct thread_state *state_of(struct event *event)
{
    return event_type_is_sample(event->type) ? &event->sample.state : &event->blocked.state;
}

/* The first mapping that ends after `address`, or NULL. */
static struct known_mapping *find_from(const struct known_mappings *known, uint64_t address)
{
    size_t low = PARTITION_POINT(i, known->count, known->items[i].end <= address);
    return low < known->count ? &known->items[low] : NULL;
}

static struct known_mapping describe(const struct map_event *map)
{
    uint64_t identity = map->inode ? hash_mix(hash_mix(hash_mix(0, map->device), map->inode),
                                              map->start - map->offset)
                                   : hash_bytes(map->path, strlen(map->path));
    return (struct known_mapping){map->start, map->end, identity, .is_file = map->inode != 0};
}

static struct known_mapping *find_same(const struct known_mappings *known,
                                       const struct known_mapping *mapping)
{
    struct known_mapping *old = find_from(known, mapping->start);
    return old && old->start == mapping->start && old->end == mapping->end &&
                   old->identity == mapping->identity && !old->is_stale && !mapping->is_stale
               ? old
               : NULL;
}

static bool overlap(const struct known_mapping *a, const struct known_mapping *b)
{
    return a->start < b->end && b->start < a->end;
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

/* Whether it took the place of another that mappings_verify() cannot tell from it. */
static bool replaces_unnoticed(const struct known_mappings *known,
                               const struct known_mapping *mapping)
{
    for (const struct known_mapping *old = find_from(known, mapping->start);
         old && old <= vector_last(known) && old->start < mapping->end; old++)
        if (!old->is_stale && old->identity != mapping->identity &&
            (!old->first_page || old->fingerprint == mapping->fingerprint))
            return true;
    return false;
}

/* Where no code was known, it may have been all along. */
static uint64_t mapped_since(const struct mappings *mappings, const struct known_mapping *mapping)
{
    const struct known_mapping *old = find_from(&mappings->known, mapping->start);
    bool is_reused = old && overlap(old, mapping);
    vector_for_each (former, &mappings->former)
        is_reused |= overlap(former, mapping);
    return GREATER(mappings->read_at, is_reused ? mappings->valid_until : 0);
}

static void push_map(const struct mappings *mappings, struct event_queue *queue, uint64_t time,
                     const struct map_event *map)
{
    event_queue_push(queue, event_new_map(mappings->pid, time, map));
}

/* Takes the event over. */
static void retire(struct mappings *mappings, const struct known_mapping *old)
{
    struct known_mappings *former = &mappings->former;
    if (old->is_file)
        expect_changes(mappings, AFTER_UNLOADING_NS);
    if (!old->event)
        return;
    size_t place = 0;
    while (place < former->count && (former->items[place].start != old->start ||
                                     former->items[place].fingerprint != old->fingerprint))
        place++;
    if (place == MOST_FORMER)
        place = old->fingerprint % MOST_FORMER;
    if (place == former->count)
        vector_push(former, (struct known_mapping){0});
    AUTO_FREE struct event *forgotten = former->items[place].event;
    former->items[place] = *old;
    former->items[place].is_stale = false;
}

/* The line of a file's start comes before those of its code, and of code that was moved. */
static uint64_t first_page_of(const char *first_line, const struct map_event *map)
{
    struct maps_line first;
    bool is_found = first_line && procfs_parse_maps_line(first_line, &first) &&
                    (map->inode ? map->inode == first.map.inode : first.map.end == map->start);
    return is_found ? first.map.start : 0;
}

/* Nearly every stack leads through these, and verifying them would only lengthen each stop. */
static bool is_permanent(uint32_t tid, const char *path)
{
    if (path[0] != '/')
        return false;
    AUTO_FREE char *link = xformat("/proc/%u/exe", tid);
    char program[PATH_MAX] = "";
    return !strcmp(path_base(path), "libc.so.6") ||
           (readlink(link, program, sizeof program - 1) > 0 && !strcmp(program, path));
}

struct map_change {
    struct event *event;
    bool is_unnoticed;
};

struct map_changes VECTOR(struct map_change);

static void read_lines(struct mappings *mappings, uint32_t tid, char *text,
                       struct known_mappings *current, struct map_changes *changes)
{
    struct maps_line parsed;
    const char *first_line = NULL;
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *permissions = strchr(line, ' ');
        if (!permissions || strnlen(permissions, 4) < 4)
            continue;
        if (permissions[1] == 'r' && permissions[2] == '-' &&
            text_starts_with(permissions + 4, "p 00000000 ") && strchr(permissions, '/'))
            first_line = line;
        if (permissions[3] != 'x' || !procfs_parse_maps_line(line, &parsed))
            continue;
        struct known_mapping mapping = describe(&parsed.map);
        struct known_mapping *old = find_same(&mappings->known, &mapping);
        if (old) {
            vector_push(current, *old);
            continue;
        }
        if (mapping.is_file)
            expect_changes(mappings, AFTER_LOADING_NS);
        mapping.first_page = first_page_of(first_line, &parsed.map);
        /* A long file is read in pieces, between which libraries come and go. */
        vector_for_each (former, &mappings->former)
            if (!mapping.first_page && mapping.is_file && former->start == mapping.start)
                mapping.first_page = former->first_page;
        mapping.fingerprint = first_page_identify(tid, mapping.first_page, &parsed.map);
        if (is_permanent(tid, parsed.map.path))
            mapping.first_page = 0;
        else if (mapping.fingerprint)
            mapping.event = event_new_map(mappings->pid, 0, &parsed.map);
        vector_push(current, mapping);
        vector_push(changes,
                    (struct map_change){
                        event_new_map(mappings->pid, mapped_since(mappings, &mapping), &parsed.map),
                        replaces_unnoticed(&mappings->known, &mapping)});
    }
}

static bool leads_into(const struct thread_state *state, struct address_range range)
{
    const struct convention *convention = convention_of(state->registers.machine);
    struct cursor stack = cursor_over(state->stacks[0].bytes, state->stacks[0].size);
    bool found = range_holds(range, registers_pc(&state->registers));
    while (convention && !found && cursor_left(&stack))
        found = range_holds(range, cursor_unsigned(&stack, convention->word));
    return found;
}

static bool still_waits(const struct observation *seen)
{
    AUTO(watch_reset) struct watch watch = watch_new(seen->event->pid, seen->event->tid);
    return seen->event->type == EVENT_BLOCKED && watch_read_schedule(&watch) &&
           watch.schedule.turns == seen->turns;
}

/* A thread that has run on may have been in another library there, which was never listed. */
static void doubt_observations(struct mappings *mappings, const struct event *mapped)
{
    struct address_range range = {mapped->map.start, mapped->map.end};
    vector_for_each (seen, &mappings->held)
        if (mapped->map.inode && mapped->time <= seen->event->time &&
            leads_into(state_of(seen->event), range) && !still_waits(seen))
            *state_of(seen->event) = (struct thread_state){0};
}

/* Returns whether what is held may have come before or after a change. */
static bool push_changes(struct mappings *mappings, struct event_queue *queue, uint32_t tid,
                         char *text)
{
    struct known_mappings current = {0};
    AUTO(vector_free) struct map_changes changes = {0};
    bool is_doubtful = false;
    read_lines(mappings, tid, text, &current, &changes);
    vector_for_each (old, &mappings->known)
        if (!find_same(&current, old))
            retire(mappings, old);
    vector_for_each (change, &changes) {
        is_doubtful |= change->is_unnoticed;
        doubt_observations(mappings, change->event);
        event_queue_push(queue, change->event);
    }
    vector_free(&mappings->known);
    mappings->known = current;
    return is_doubtful;
}

static void release(struct mappings *mappings, struct event_queue *queue, bool is_doubtful)
{
    vector_for_each (seen, &mappings->held) {
        if (is_doubtful)
            *state_of(seen->event) = (struct thread_state){0};
        event_queue_push(queue, seen->event);
    }
    mappings->held.count = 0;
}

void mappings_refresh(struct mappings *mappings, struct event_queue *queue, uint32_t tid)
{
    uint64_t began = clock_now(), cpu = cost_clock_now();
    AUTO_FREE char *text = procfs_read_maps(mappings->pid, tid);
    release(mappings, queue, text && push_changes(mappings, queue, tid, text));

    uint64_t cost = cost_clock_now() - cpu;
    mappings->read_at = began;
    mappings->cost = mappings->cost ? LESSER(cost, 2 * mappings->cost) : cost;
    uint64_t rest = began > mappings->changing_until + UNTIL_CALM_NS ? CALM_REST : USUAL_REST;
    mappings->due_at = began + LESSER(rest * cost, GREATER(LONG_REST_NS, SHORTEST_REST * cost));
}

static void reinstate(struct mappings *mappings, struct event_queue *queue, size_t index,
                      uint64_t time)
{
    struct known_mapping mapping = mappings->former.items[index];
    mappings->former.items[index] = mappings->former.items[--mappings->former.count];
    struct known_mappings current = {0};
    vector_for_each (old, &mappings->known)
        if (old->end <= mapping.start)
            vector_push(&current, *old);
    mapping.is_stale = false;
    vector_push(&current, mapping);
    vector_for_each (old, &mappings->known) {
        if (overlap(old, &mapping))
            retire(mappings, old);
        else if (old->start >= mapping.end)
            vector_push(&current, *old);
    }
    vector_free(&mappings->known);
    mappings->known = current;
    mappings->valid_until = time;
    push_map(mappings, queue, time, &mapping.event->map);
}

static bool is_in_place(struct known_mapping *mapping, uint32_t tid, uint64_t time)
{
    if (!mapping->first_page || mapping->verified_at == time)
        return true;
    bool is_there = first_page_hash(tid, mapping->first_page) == mapping->fingerprint;
    mapping->verified_at = is_there ? time : 0;
    return is_there;
}

/* False if something else is there now. A stale word may point at what has simply gone. */
static bool verify_address(struct mappings *mappings, struct event_queue *queue, uint32_t tid,
                           uint64_t time, uint64_t address)
{
    struct known_mapping *mapping = find_from(&mappings->known, address);
    bool is_known = mapping && mapping->start <= address;
    if (is_known && is_in_place(mapping, tid, time))
        return true;
    struct known_mapping *gone = NULL;
    for (size_t i = 0; i < mappings->former.count; i++) {
        struct known_mapping *former = &mappings->former.items[i];
        if (former->start > address || address >= former->end || former->verified_at == time)
            continue;
        if (is_in_place(former, tid, time)) {
            reinstate(mappings, queue, i, time);
            return true;
        }
        former->verified_at = time;
        gone = former->is_stale ? gone : former;
    }
    char byte;
    if ((!is_known && !gone) || !watch_read_memory(&(struct watch){.tid = tid}, address, &byte, 1))
        return true;
    /* The recorder knows a library until something takes its place, which need not be code. */
    if (!is_known)
        push_map(mappings, queue, time,
                 &(struct map_event){gone->start, gone->end, .path = PATH_UNMAPPED});
    (is_known ? mapping : gone)->is_stale = true;
    mappings->valid_until = time;
    return false;
}

void mappings_verify(struct mappings *mappings, struct event_queue *queue, uint32_t tid,
                     uint64_t time, const struct registers *registers, struct cursor stack)
{
    const struct convention *convention = convention_of(registers->machine);
    if (!convention || !mappings->known.count)
        return;
    bool holds = verify_address(mappings, queue, tid, time, registers_pc(registers)) &&
                 verify_address(mappings, queue, tid, time, registers->value[convention->link]);
    if (cursor_left(&stack) > VERIFIED_STACK) {
        for (size_t i = 0; i < mappings->known.count; i++)
            holds &= verify_address(mappings, queue, tid, time, mappings->known.items[i].start);
        stack = cursor_slice(&stack, VERIFIED_STACK);
    }
    while (cursor_left(&stack) >= convention->word) {
        uint64_t word = cursor_unsigned(&stack, convention->word) & convention->address_mask;
        if (word >= mappings->known.items[0].start)
            holds &= verify_address(mappings, queue, tid, time, word);
    }
    if (!holds)
        mappings_refresh(mappings, queue, tid);
}

bool mappings_are_changing(const struct mappings *mappings, uint64_t pc, uint64_t now)
{
    /* Without a schedule, nothing tells afterwards that a thread has stayed where it was. */
    return (mappings->cost < QUICK_READING_NS || !kernel_keeps_schedule()) &&
           (now < mappings->changing_until || (pc && !holds_address(&mappings->known, pc)));
}

void mappings_submit(struct mappings *mappings, struct event_queue *queue, struct observation seen,
                     bool is_refreshed)
{
    struct event *event = seen.event;
    uint64_t pc = registers_pc(&state_of(event)->registers);
    mappings->valid_until = event->time + 1;
    if (is_refreshed) {
        event_queue_push(queue, event);
        return;
    }
    vector_push(&mappings->held, seen);
    if (!holds_address(&mappings->known, pc) || event->time >= mappings->due_at)
        mappings_refresh(mappings, queue, event->tid);
}

void mappings_clear(struct mappings *mappings, struct event_queue *queue)
{
    release(mappings, queue, false);
    vector_free(&mappings->held);
    vector_for_each (mapping, &mappings->known)
        free(mapping->event);
    vector_for_each (mapping, &mappings->former)
        free(mapping->event);
    vector_free(&mappings->known);
    vector_free(&mappings->former);
    *mappings = (struct mappings){.pid = mappings->pid, .read_at = clock_now()};
}
