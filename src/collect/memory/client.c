#include "collect/memory/client.h"

#include "collect/memory/frames.h"
#include "collect/memory/heap.h"
#include "store/tables/property.h"

#include <inttypes.h>

enum {
    LEAST_INTERVAL = 4096,
    ADDRESS_BITS = 56, /* above these a pointer may hold a tag */
};

struct heap_client {
    struct collector_host *host;
    struct agent_reader *reader;
    struct map *heaps;
    uint64_t interval, now;
    uint64_t unseen_frees; /* sampled blocks whose address was given out again */
    /* By thread: the block that it last gave to realloc() or mremap(), which may yet fail. */
    struct map resized;
    struct agent_frames frames;
};

static struct process_heap *heap_of(struct heap_client *client, uint32_t pid, uint64_t now)
{
    struct map_entry *entry = map_insert(client->heaps, pid);
    if (!entry->pointer)
        entry->pointer =
            xmemdup(&(struct process_heap){.host = client->host}, sizeof(struct process_heap));
    struct process_heap *heap = entry->pointer;
    heap->now = client->now = GREATER(client->now, now);
    return heap;
}

/* NULL for a record that no call can have caused. */
static struct process_heap *read_event(struct heap_client *client,
                                       const struct agent_message *message,
                                       struct agent_heap_event *event)
{
    memcpy(event, message->fields, sizeof *event);
    event->address &= (UINT64_C(1) << ADDRESS_BITS) - 1;
    if (event->size >> ADDRESS_BITS)
        return NULL;
    struct process_heap *heap = heap_of(client, message->pid, message->time);
    heap_inherit(heap);
    return heap;
}

static void take_begin(void *state, const struct agent_message *message)
{
    struct heap_client *client = state;
    struct store *store = client->host->store;
    struct agent_heap_event event;
    struct process_heap *heap = read_event(client, message, &event);
    if (!heap)
        return;
    run_add_property(store, client->host->run, PROPERTY_HEAP, NULL, client->interval);
    heap->sees_allocator = event.action == ALLOCATOR_SEEN;
    heap->detours = (struct address_range){event.address, event.address + event.size};
    const char *name =
        text_at(store, process_at(store, thread_at(store, message->thread)->process)->name);
    if (event.action == ALLOCATOR_UNKNOWN)
        run_warn(store, client->host->run,
                 "%s has a malloc of its own, which dwell does not know. Only what that asks of "
                 "the C library and of mmap is seen.",
                 name);
    if (event.action == ALLOCATOR_UNPATCHABLE)
        run_warn(store, client->host->run,
                 "The blocks of the allocator in %s are not seen: dwell could not divert its "
                 "functions. That needs x86-64, and a system that lets code be changed.",
                 name);
}

static void remember_resized(struct heap_client *client, thread_id thread,
                             const struct heap_block *block)
{
    free(map_pointer(&client->resized, thread));
    if (block)
        map_insert(&client->resized, thread)->pointer = xmemdup(block, sizeof *block);
    else
        map_remove(&client->resized, thread);
}

static void take_allocation(void *state, const struct agent_message *message)
{
    struct heap_client *client = state;
    struct agent_heap_event event;
    struct process_heap *heap = read_event(client, message, &event);
    if (!heap || !message->stack || !event.interval || event.interval >> ADDRESS_BITS)
        return;
    struct heap_block block = {event.address,   event.size,     event.interval,      message->time,
                               message->thread, message->stack, .kind = HEAP_MAPPING};
    block.stack = stack_outside_sanitizer(client->host, block.stack);
    const struct heap_block *resized = map_pointer(&client->resized, message->thread);
    if (event.action == ACTION_ALLOCATED || event.action == ACTION_REALLOCATED) {
        block.kind = event.action == ACTION_ALLOCATED ? HEAP_BLOCK : HEAP_RESIZED;
        client->unseen_frees += heap_find(heap, block.address, false) != NULL;
        heap_add(heap, block, BLOCK_ALLOCATED);
    } else if (event.action == ACTION_MADE_WRITABLE) {
        heap_open_reserved(heap, block);
    } else if (event.size &&
               (event.action == ACTION_MAPPED || (resized && resized->kind == HEAP_MAPPING))) {
        heap_add(heap, block, BLOCK_ALLOCATED);
    }
}

static void begin_remap(struct heap_client *client, struct process_heap *heap, thread_id thread,
                        const struct agent_heap_event *event)
{
    const struct heap_block *mapping = heap_mapping_at(heap, event->address);
    struct heap_block part = mapping ? *mapping : (struct heap_block){0};
    part.address = event->address;
    part.size = event->size;
    remember_resized(client, thread, mapping ? &part : NULL);
}

static void take_release(void *state, const struct agent_message *message)
{
    struct heap_client *client = state;
    struct agent_heap_event event;
    struct process_heap *heap = read_event(client, message, &event);
    if (!heap)
        return;
    if (event.action == ACTION_FREE || event.action == ACTION_REALLOCATE) {
        const struct heap_block *block = heap_find(heap, event.address, false);
        if (event.action == ACTION_REALLOCATE)
            remember_resized(client, message->thread, block);
        if (block)
            heap_remove(heap, block, BLOCK_FREED);
    } else if (event.action == ACTION_FAILED) {
        const struct heap_block *block = map_pointer(&client->resized, message->thread);
        if (block && block->address == event.address)
            heap_add(heap, *block, BLOCK_CARRIED_IN);
    } else if (event.size && event.action == ACTION_RESERVED) {
        heap_reserve(heap, event.address, event.size);
    } else if (event.size) {
        if (event.action == ACTION_REMAP)
            begin_remap(client, heap, message->thread, &event);
        heap_unmap(heap, event.address, event.size);
    }
}

#define HEAP_RECORD .fields_size = sizeof(struct agent_heap_event), .is_about_process = true

static const struct agent_record_kind kinds[] = {
    {RECORD_HEAP_BEGIN, TAIL_NONE, take_begin, HEAP_RECORD},
    {RECORD_HEAP_ALLOCATED, TAIL_STACK, take_allocation, HEAP_RECORD},
    {RECORD_HEAP_RELEASED, TAIL_NONE, take_release, HEAP_RECORD},
    {0},
};

static uint64_t lost(const struct heap_client *client, enum agent_record_type type)
{
    return client->reader->damaged ? 0 : client->reader->area->lost_records[type];
}

/* A block whose free may have been lost must not look like a leak. */
static void drop_doubtful(struct heap_client *client, uint32_t pid, struct process_heap *heap)
{
    const struct agent_reader *reader = client->reader;
    if (!reader->damaged && !lost(client, RECORD_HEAP_RELEASED))
        return;
    for (size_t i = heap->blocks.count; i-- > 0;) {
        const struct heap_block *block = &heap->blocks.items[i];
        uint64_t address = block->kind == HEAP_MAPPING ? 0 : block->address;
        if (reader->damaged ||
            reader->area->heap.lost_frees[agent_lost_free_index(pid, address)] >= block->born)
            heap_remove(heap, block, BLOCK_CARRIED_OUT);
    }
}

static void end_heap(struct heap_client *client, const struct event *event,
                     enum block_passage passage)
{
    if (!map_find(client->heaps, event->pid))
        return;
    struct process_heap *heap = heap_of(client, event->pid, event->time);
    drop_doubtful(client, event->pid, heap);
    map_remove(client->heaps, event->pid);
    map_for_each (entry, client->heaps)
        if (((struct process_heap *)entry->pointer)->parent == heap)
            heap_inherit(entry->pointer);
    change_log_flush(&heap->log, client->host->store);
    while (heap->blocks.count)
        heap_remove(heap, vector_last(&heap->blocks), passage);
    change_log_flush(&heap->log, client->host->store);
    heap_free(heap);
}

static void forked(void *state, const struct event *event)
{
    struct heap_client *client = state;
    /* The end of an earlier process of that number may have been missed. */
    end_heap(client, event, BLOCK_CARRIED_OUT);
    struct process_heap *parent = map_pointer(client->heaps, event->fork.parent_pid);
    if (!parent)
        return;
    struct process_heap *child = heap_of(client, event->pid, event->time);
    child->sees_allocator = parent->sees_allocator;
    child->detours = parent->detours;
    child->parent = parent->parent ? parent->parent : parent;
    child->forked_at = parent->parent ? parent->forked_at : event->time;
}

static void end_thread(void *state, const struct event *event, thread_id thread)
{
    struct heap_client *client = state;
    const struct store *store = client->host->store;
    remember_resized(client, thread, NULL);
    if (event->type == EVENT_EXEC)
        end_heap(client, event, BLOCK_CARRIED_OUT);
    else if (process_at(store, thread_at(store, thread)->process)->end_ns)
        end_heap(client, event, BLOCK_ABANDONED);
}

static void flush(void *state, bool last __attribute__((unused)))
{
    struct heap_client *client = state;
    struct store *store = client->host->store;
    map_for_each (entry, client->heaps) {
        struct process_heap *heap = entry->pointer;
        heap->now = client->now;
        drop_doubtful(client, (uint32_t)entry->key, heap);
        change_log_flush(&heap->log, store);
    }
    if (lost(client, RECORD_HEAP_ALLOCATED) || lost(client, RECORD_HEAP_RELEASED))
        run_warn(store, client->host->run,
                 "Some records of the heap were lost, so its figures are too low. No block whose "
                 "free may be among them counts as held.");
}

static void finish(void *state)
{
    struct heap_client *client = state;
    /* A program that outlives the recording stops sampling. */
    client->reader->area->heap.interval = 0;
    uint64_t allocations = lost(client, RECORD_HEAP_ALLOCATED);
    uint64_t frees = lost(client, RECORD_HEAP_RELEASED);
    if (allocations)
        run_add_property(client->host->store, client->host->run, PROPERTY_HEAP_LOST, NULL,
                         allocations);
    if (allocations || frees)
        run_warn(client->host->store, client->host->run,
                 "%" PRIu64 " sampled allocations and %" PRIu64 " frees were lost.", allocations,
                 frees);
    if (client->unseen_frees && !frees && !client->reader->damaged)
        run_warn(client->host->store, client->host->run,
                 "At least %" PRIu64
                 " sampled blocks were freed in a way that dwell cannot see, such "
                 "as by an inlined free, so peak and live may be too high.",
                 client->unseen_frees);
    if (client->reader->damaged)
        run_warn(client->host->store, client->host->run,
                 "What the heap held is not known from the time that the program wrote over the "
                 "agent's memory.");
}

static void keep_block(const struct heap_block *block, struct live_rows *live)
{
    live_rows_add(live, &thread_schema, block->thread);
    live_rows_add(live, &stack_schema, block->stack);
}

static void keep_rows(void *state, struct live_rows *live)
{
    struct heap_client *client = state;
    map_for_each (entry, client->heaps)
        vector_for_each (block, &((struct process_heap *)entry->pointer)->blocks)
            keep_block(block, live);
    map_for_each (entry, &client->resized) {
        live_rows_add(live, &thread_schema, (thread_id)entry->key);
        keep_block(entry->pointer, live);
    }
    client->frames.modules.count = 0;
}

static void *open_heap(struct agent *agent, const void *given)
{
    const struct heap_options *options = given;
    struct heap_client client = {agent->host, agent->reader, &options->heaps->by_pid,
                                 .interval =
                                     options->interval ? options->interval : LEAST_INTERVAL};
    client.reader->area->heap.interval = client.interval;
    options->heaps->hold = &client.reader->area->hold;
    client.reader->area->heap.adapts = !options->interval;
    client.frames = (struct agent_frames){.host = client.host, .heaps = client.heaps};
    struct heap_client *opened = xmemdup(&client, sizeof client);
    stacks_add_provider(client.host->stacks, agent_frames_provider(&opened->frames));
    return opened;
}

static void close_heap(void *state)
{
    struct heap_client *client = state;
    map_for_each (entry, client->heaps)
        heap_free(entry->pointer);
    map_free(client->heaps);
    map_free_with_pointers(&client->resized);
    vector_free(&client->frames.modules);
    free(client);
}

struct agent_client agent_client_heap(const struct heap_options *options)
{
    return (struct agent_client){
        .kinds = kinds,
        .forced_by = "--heap",
        .options = options,
        .open = open_heap,
        .forked = forked,
        .end_thread = end_thread,
        .finish = finish,
        .flush = flush,
        .keep_rows = keep_rows,
        .close = close_heap,
    };
}
