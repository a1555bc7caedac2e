#include "collect/locks/client.h"

#include "base/string_map.h"
#include "store/tables/locks/contention.h"
#include "store/tables/locks/lock.h"
#include "store/tables/property.h"
#include "store/tables/waits/wakeup.h"

#include <inttypes.h>

struct lock_log {
    const struct agent *agent;
    struct collector_host *host;
    struct agent_area *area;
    struct map rows;              /* by index in the area */
    struct string_map first_uses; /* stacks, by program image and address */
    struct map images;            /* by pid: how often it has begun a new program */
};

static struct string_key first_use_key(const struct lock_log *log, uint32_t pid, uint64_t address)
{
    return NUMBERS_KEY(pid, map_value(&log->images, pid), address);
}

/* 0 when the area's entry makes no sense. */
static lock_id row_of(struct lock_log *log, uint32_t index, stack_id seen_at)
{
    if (index >= AGENT_LOCKS || map_find(&log->rows, index))
        return (lock_id)map_value(&log->rows, index);
    struct store *store = log->host->store;
    const struct agent_lock *entry = &log->area->locks[index];
    uint32_t kind = entry->kind, pid = entry->pid;
    uint64_t address = entry->address;
    thread_id leader = agent_thread(log->agent, pid, pid);
    if (!leader || kind == LOCK_FUTEX || kind >= LOCK_KIND_COUNT)
        return 0;

    AUTO_FREE char *symbol = host_data_name(log->host, pid, address);
    stack_id first_use =
        (stack_id)string_map_value(&log->first_uses, first_use_key(log, pid, address));
    lock_id id = lock_add(store, &(struct lock){.process = thread_at(store, leader)->process,
                                                .kind = kind,
                                                .address = address,
                                                .symbol = text_intern(store, symbol),
                                                .first_use = first_use ? first_use : seen_at});
    map_insert(&log->rows, index)->value = id;
    return id;
}

static struct agent_lock_event fields_of(const struct agent_message *message)
{
    struct agent_lock_event event;
    memcpy(&event, message->fields, sizeof event);
    return event;
}

static void take_first_use(void *state, const struct agent_message *message)
{
    struct lock_log *log = state;
    struct string_key key = first_use_key(log, message->pid, fields_of(message).address);
    string_map_insert(&log->first_uses, key)->value = message->stack;
}

static void take_contention(void *state, const struct agent_message *message)
{
    struct lock_log *log = state;
    struct store *store = log->host->store;
    struct agent_lock_event event = fields_of(message);
    lock_id lock = row_of(log, event.lock, message->stack);
    if (!lock || !message->stack)
        return;
    contention_add(store, &(struct contention){host_time(log->host, message->time), event.weight_ns,
                                               lock, message->thread, message->stack,
                                               message->kind->type == RECORD_LOCK_RELEASED});
    thread_id waker = agent_thread(log->agent, message->pid, event.waker);
    if (waker && waker != message->thread) {
        uint64_t time_ns = host_time(log->host, LESSER(event.woken_ns, message->time));
        wakeup_add(store, &(struct wakeup){time_ns, waker, message->thread});
    }
}

static const struct agent_record_kind kinds[] = {
    {RECORD_LOCK_FIRST_USE, TAIL_STACK, take_first_use,
     .fields_size = sizeof(struct agent_lock_event)},
    {RECORD_LOCK_WAITED, TAIL_STACK, take_contention,
     .fields_size = sizeof(struct agent_lock_event)},
    {RECORD_LOCK_RELEASED, TAIL_STACK, take_contention,
     .fields_size = sizeof(struct agent_lock_event)},
    {0},
};

/* After an exec the process's addresses mean something else. */
static void end_thread(void *state, const struct event *event,
                       thread_id thread __attribute__((unused)))
{
    struct lock_log *log = state;
    if (event->type == EVENT_EXEC && string_map_count(&log->first_uses))
        map_insert(&log->images, event->pid)->value++;
}

/* `all` is for the end: it adds the locks for which no stack has come, and notes who still waits.
 */
static void update_totals(struct lock_log *log, bool all)
{
    struct store *store = log->host->store;
    uint32_t count = log->area->lock_count;
    for (uint32_t index = 0; index < LESSER(count, AGENT_LOCKS); index++) {
        const struct agent_lock *entry = &log->area->locks[index];
        lock_id id = all ? row_of(log, index, 0) : (lock_id)map_value(&log->rows, index);
        if (!id || (!all && lock_at(store, id)->wait_ns == entry->wait_ns))
            continue;
        struct lock *lock = lock_edit(store, id);
        lock->waits = entry->waits;
        lock->wait_ns = entry->wait_ns;
        lock->longest_ns = entry->longest_ns;
        lock->still_waiting = all ? entry->waiters : 0;
        if (lock->still_waiting)
            lock->holder = agent_thread(log->agent, entry->pid, entry->holder);
    }
}

static void *open_locks(struct agent *agent, const void *options __attribute__((unused)))
{
    struct collector_host *host = agent->host;
    struct lock_log log = {agent, host, .area = agent->reader->area};
    log.area->tracks_locks = true;
    run_add_property(host->store, host->run, PROPERTY_LOCKS, NULL, 1);
    return xmemdup(&log, sizeof log);
}

static void warn_of_gaps(const struct lock_log *log, struct store *store, run_id run)
{
    uint64_t stacks = agent_lost_records(log->agent, kinds), waits = log->area->lost_locks;
    if (!log->area->connections)
        run_warn(store, run,
                 "The agent was not loaded, so no holders of locks are known. It cannot enter "
                 "static, 32-bit or setuid programs, nor those on another C library than glibc.");
    if (log->agent->reader->damaged)
        return;
    if (stacks)
        run_warn(store, run, "%" PRIu64 " stacks of waiters and holders were lost.", stacks);
    if (waits)
        run_warn(store, run,
                 "%" PRIu64 " waits were not counted: the table of %d locks was full or busy.",
                 waits, AGENT_LOCKS);
}

static void finish(void *state)
{
    struct lock_log *log = state;
    /* A program that outlives the recording stops capturing stacks. */
    log->area->tracks_locks = false;
    update_totals(log, true);
    warn_of_gaps(log, log->host->store, log->host->run);
}

static void flush(void *state, bool last)
{
    if (!last)
        update_totals(state, false);
}

static bool is_running(void *state, struct map_entry *entry)
{
    const struct collector_host *host = ((const struct lock_log *)state)->host;
    return host->ops->address_space(host, (uint32_t)entry->key);
}

static bool is_of_present_image(void *state, const struct string_key *key, struct map_entry *entry)
{
    (void)entry;
    const struct lock_log *log = state;
    return log->host->ops->address_space(log->host, (uint32_t)key->numbers[0]) &&
           key->numbers[1] == map_value(&log->images, key->numbers[0]);
}

static void keep_rows(void *state, struct live_rows *live)
{
    struct lock_log *log = state;
    const struct store *store = log->host->store;
    string_map_retain(&log->first_uses, is_of_present_image, log);
    map_retain(&log->images, is_running, log);
    string_map_for_each (entry, &log->first_uses)
        live_rows_add(live, &stack_schema, (stack_id)entry->value);
    map_for_each (entry, &log->rows)
        if (!process_at(store, lock_at(store, (lock_id)entry->value)->process)->end_ns)
            live_rows_add(live, &lock_schema, (lock_id)entry->value);
}

/* The entry of a lock whose row goes is given back, or processes would use the table up. */
static void forget_rows(void *state, const struct live_rows *live)
{
    struct lock_log *log = state;
    AUTO(vector_free) struct VECTOR(uint64_t) freed = {0};
    map_for_each (entry, &log->rows)
        if (!live_rows_has(live, &lock_schema, (lock_id)entry->value))
            vector_push(&freed, entry->key);
    vector_for_each (index, &freed) {
        map_remove(&log->rows, *index);
        memset(&log->area->locks[*index], 0, sizeof *log->area->locks);
        log->area->free_locks++;
        log->area->locks[*index].is_free = true;
    }
}

static void close_locks(void *state)
{
    struct lock_log *log = state;
    map_free(&log->rows);
    string_map_free(&log->first_uses);
    map_free(&log->images);
    free(log);
}

const struct agent_client agent_client_locks = {
    .kinds = kinds,
    .forced_by = "--locks",
    .without_launch = "--locks needs a program to start. Without it, locks and their waiters are "
                      "still found, but not their holders",
    .open = open_locks,
    .end_thread = end_thread,
    .finish = finish,
    .flush = flush,
    .keep_rows = keep_rows,
    .forget_rows = forget_rows,
    .close = close_locks,
};
