/* Contended locks, and each wait for one or release of one. */
#include "analysis/locks/locks.h"
#include "query/origin.h"
#include "table/page/payload.h"

#include <math.h>

static const struct site *program_site(const struct store *store, struct map *known, stack_id stack)
{
    struct map_entry *entry = map_insert(known, stack);
    if (!entry->value)
        entry->value = stack_program_call(store, stack).site;
    return site_at(store, (site_id)entry->value);
}

static void need_stacks(const struct query *query, bool *needed)
{
    AUTO(lock_groups_free) struct lock_groups groups = {0};
    query_locks(query, &groups);
    vector_for_each (lock, &groups) {
        vector_for_each (waiter, &lock->waiters)
            needed[waiter->stack] = true;
        vector_for_each (holder, &lock->holders)
            needed[holder->stack] = true;
    }
}

static struct error *add(struct payload *payload)
{
    AUTO(lock_groups_free) struct lock_groups groups = {0};
    query_lock_events(payload->query, &groups);
    struct packed_table table = {
        "lockEvents", .columns = {PACKED("lock", PACK_DELTA), PACKED("thread", 0),
                                  PACKED("stack", 0), PACKED("function", 0), PACKED("line", 0),
                                  PACKED("holds", 0), PACKED("start", PACK_WIDE | PACK_DELTA),
                                  PACKED("length", PACK_WIDE), PACKED("weight", PACK_WIDE)}};
    AUTO(map_free) struct map sites = {0};
    json_t *locks = payload_set(payload, "locks", json_array());
    vector_for_each (lock, &groups) {
        vector_for_each (event, &lock->events) {
            const struct site *site = program_site(payload->store, &sites, event->stack);
            packed_row(&table, json_array_size(locks), event->thread,
                       payload->row_of_stack[event->stack], site->function, site->line,
                       event->is_holder, event->start_ns, event->length_ns,
                       (uint64_t)llround(event->wait_ns));
        }
        json_array_append_new(locks, json_pack("{so ss so so so}", "name", json_of_text(lock->name),
                                               "kind", lock_kind_name(lock->kind), "wait",
                                               json_of_number(lock->wait_ns), "waits",
                                               json_of_number(lock->waits), "longest",
                                               json_of_number(lock->longest_ns)));
    }
    payload_add_table(payload, &table);
    return NULL;
}

const struct page_part page_locks = {.order = 70, .need_stacks = need_stacks, .add = add};
