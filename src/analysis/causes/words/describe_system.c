/* Waits. */
#include "analysis/causes/words/draft.h"
#include "analysis/locks/locks.h"

enum {
    MOST_WAITS = 2,
};

static void describe_holder(struct finding_draft *draft, const char *lock)
{
    AUTO(lock_groups_free) struct lock_groups locks = {0};
    query_locks(draft->attribution->query, &locks);
    vector_for_each (group, &locks) {
        AUTO(vector_free) struct lock_functions waiters = {0}, holders = {0};
        lock_stacks_by_function(draft->store, &group->waiters, &waiters);
        lock_stacks_by_function(draft->store, &group->holders, &holders);
        if (holders.count && waiters.count &&
            (!strcmp(group->name, lock) || waiters.items->function == draft->hotspot->function)) {
            add_evidence(draft, BASIS_MEASURED, "%s is held meanwhile by %s", group->name,
                         function_name(draft->store, holders.items->function));
            return;
        }
    }
}

static const char *advice_for(enum wait_kind kind, bool knows_holders)
{
    switch (kind) {
    case WAIT_LOCK:
        return knows_holders ? "Hold the lock for less time, or split it."
                             : "Hold the lock for less time, or split it. Record with --locks to "
                               "see who holds it.";
    case WAIT_CONDITION:
        return "Speed up the thread that it waits for, or share the work more evenly.";
    case WAIT_SLEEP:
        return "Wait for the event itself instead of sleeping, or sleep less.";
    case WAIT_FILE:
    case WAIT_PAGE_FAULT:
        return "Read, write and sync less often and in larger pieces, or do so while other work "
               "goes on.";
    case WAIT_CHILD:
        return "Speed up the child, or run several at once.";
    case WAIT_STOPPED:
        return NULL;
    default:
        return "Speed up the other side, or keep several requests in flight.";
    }
}

void describe_wait(struct finding_draft *draft, enum cause cause)
{
    const struct store *store = draft->store;
    size_t told = 0;
    vector_for_each (item, &draft->hotspot->waits) {
        const struct wait_group *wait = *item;
        if (cause_of_wait(wait) != cause || (told && (wait->idle || told == MOST_WAITS)))
            continue;
        told++;
        const char *object = wait->object ? wait->object : "";
        AUTO_FREE char *what =
            wait->kind == WAIT_SLEEP
                ? xstrdup("sleeps")
                : xformat("waits (%s%s%s)", wait_kind_name(wait->kind), *object ? " " : "", object);
        add_evidence(
            draft, BASIS_MEASURED, "It %s for %s%s, in %s; for %s of that no thread worked", what,
            number_time(wait->wait_ns).text, at_site(store, wait->call.site).text,
            number_of(wait->threads, "thread", "threads").text, number_time(wait->stall_ns).text);
        if (wait->kind == WAIT_LOCK)
            describe_holder(draft, object);
        const char *advice = advice_for(wait->kind, lock_end(store) > 1);
        conclude(draft, wait->call.site, TAKE(what), advice ? xstrdup(advice) : NULL);
    }
    if (cause != CAUSE_LOCKS || draft->assessment->user[CAUSE_LOCKS] < 0.2)
        return;
    add_evidence(draft, BASIS_SIMULATED,
                 "For %.0f%% of its CPU time it spins on a pause instruction",
                 100 * draft->assessment->user[CAUSE_LOCKS]);
    conclude(draft, 0, xstrdup("spins, waiting for another thread"),
             xstrdup("Hold the lock for less time, or block instead of spinning."));
}
