/* The evidence on a hotspot that waits, and the cures for that. */
#include "analysis/causes/scripts/describe_script.h"
#include "analysis/causes/software/code_signs.h"
#include "analysis/causes/software/libraries.h"
#include "analysis/causes/threads/elapsed_saving.h"
#include "analysis/causes/words/draft.h"
#include "analysis/locks/locks.h"

#include <math.h>

/* Of the time of a wait. */
#define LITTLE_WORK 0.25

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
    case WAIT_SLEEP:
        return "Let other work go on meanwhile, or wait for the event itself instead of sleeping.";
    case WAIT_FILE:
    case WAIT_PAGE_FAULT:
        return "Read, write and sync while other work goes on, or less often and in larger pieces.";
    case WAIT_PIPE:
    case WAIT_SOCKET:
    case WAIT_POLL:
        return "Keep several requests in flight, or do other work until the answer comes.";
    default:
        return NULL;
    }
}

/* Whether threads mostly wait here while they hold a lock that others want. */
static bool waits_under_lock(struct finding_draft *draft, const struct wait_group *wait)
{
    if (wait->threads < 2 || !attribution_is_replayed(draft->attribution))
        return false;
    const struct edit *edit = hotspot_edit(draft->attribution, draft->hotspot);
    double held_ns = 0;
    for (size_t at = 1; at < edit->schedule->segments.count; at++)
        held_ns += edit->cuts[at].held_outside_ns;
    return 2 * held_ns > wait->wait_ns;
}

static void offer_waiting_unlocked(struct finding_draft *draft, const struct wait_group *wait,
                                   const char *verdict)
{
    double at_once = 1 - 1.0 / (double)wait->threads;
    double share = wait_effect(draft->attribution, wait) / draft->attribution->effect_ns;
    prescribe(draft, (struct prescription){
                         CURE_SHORTEN_LOCK, wait->call.site,
                         .saves = saving_scale((struct saving){at_once, at_once / 2, 1}, share),
                         .verdict = xformat("%s under a lock that other threads wait for", verdict),
                         .advice = xstrdup("Release the lock before this wait.")});
}

/* The part of a wait that an edit can do away with. */
static double part_hidden(const struct attribution *attribution, const struct wait_group *wait)
{
    double running_ns = attribution->pace.schedule.running_ns, pacing_ns = 0;
    vector_for_each (hotspot, &attribution->hotspots)
        pacing_ns += hotspot->cpu_effect_ns;
    double work = running_ns / fmax(wait->wait_ns, 1);
    /* With little work, the edit is to have many waits going at once, or none. */
    if (work < LITTLE_WORK)
        return 0.9;
    /* A sleep during another thread's work polls for its end, and that work stays. Otherwise the
     * program's work can hide as much of a wait as it takes itself. */
    bool polls = wait->kind == WAIT_SLEEP && pacing_ns < running_ns / 4;
    return fmin(fmax(polls ? 1 - work : work, 0.5), 0.95);
}

static void prescribe_for_wait(struct finding_draft *draft, const struct wait_group *wait,
                               char *verdict)
{
    enum wait_kind kind = wait->is_lock ? WAIT_LOCK : wait->kind;
    const char *advice = advice_for(kind, lock_end(draft->store) > 1);
    if (!advice) {
        conclude(draft, wait->call.site, verdict, NULL);
        return;
    }
    if (kind != WAIT_LOCK && waits_under_lock(draft, wait)) {
        offer_waiting_unlocked(draft, wait, verdict);
        free(verdict);
        return;
    }
    double hidden = part_hidden(draft->attribution, wait);
    prescribe(draft, (struct prescription){
                         kind == WAIT_LOCK ? CURE_SHORTEN_LOCK : CURE_OVERLAP_WAIT, wait->call.site,
                         .of_wait = {kind == WAIT_LOCK ? 0.85 : hidden, 0.25, 1},
                         .verdict = verdict, .advice = xstrdup(advice)});
}

/* A stripped runtime has no name for its code, but the program's call of it has. */
static bool spins_on_lock(const struct finding_draft *draft)
{
    const struct store *store = draft->store;
    for (stack_id id = draft->hotspot->spin; id; id = stack_at(store, id)->caller) {
        location_id location = stack_at(store, id)->location;
        const char *called = called_name(draft->attribution->code, location);
        if (name_takes_lock(function_name(store, location_outer_function(store, location))) ||
            (called && name_takes_lock(called)))
            return true;
    }
    return false;
}

static void describe_spinning(struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    const char *call = spinning_call(draft->store, hotspot->spin);
    add_evidence(draft, BASIS_MEASURED, "It spins in %s for %s, which is waiting and not work",
                 call, number_time(hotspot->wait_ns).text);
    if (spins_on_lock(draft)) {
        /* Unless it has much else to do, its own time goes to passing the lock and the data on. */
        double spinning = hotspot->wait_effect_ns[CAUSE_LOCKS] / hotspot_effect(hotspot);
        struct saving part = {spinning * (1.7 - 0.75 * spinning), spinning / 3, 1};
        prescribe(draft,
                  (struct prescription){
                      CURE_SHORTEN_LOCK, .saves = saving_scale(part, draft->finding->share),
                      .verdict = xstrdup("waits in OpenMP to enter a critical section"),
                      .advice = xstrdup("Use a reduction, or let each thread work on data of "
                                        "its own and combine that at the end.")});
    }
    conclude(
        draft, 0,
        strcmp(call, "OpenMP") != 0
            ? xformat("waits in %s, for the network or a rank that is not in this profile", call)
            : xstrdup("waits in OpenMP for its other threads"),
        NULL);
}

void describe_wait(struct finding_draft *draft, enum cause cause)
{
    const struct store *store = draft->store;
    size_t told = 0;
    if (draft->hotspot->spin && cause == cause_of_spin(store, draft->hotspot->spin))
        describe_spinning(draft);
    vector_for_each (item, &draft->hotspot->waits) {
        const struct wait_group *wait = *item;
        double effect_ns = wait_effect(draft->attribution, wait);
        if (cause_of_wait(wait) != cause || (told && (wait->idle || told == MOST_WAITS)) ||
            (draft->hotspot->spin && effect_ns < draft->hotspot->wait_effect_ns[cause] / 4))
            continue;
        told++;
        const char *object = wait->object ? wait->object : "";
        AUTO_FREE char *what =
            wait->kind == WAIT_SLEEP
                ? xstrdup("sleeps")
                : xformat("waits (%s%s%s)", wait_kind_name(wait->kind), *object ? " " : "", object);
        add_evidence(draft, BASIS_MEASURED, "It %s for %s%s, in %s; %s of that %s", what,
                     number_time(wait->wait_ns).text, at_site(store, wait->call.site).text,
                     number_of(wait->threads, "thread", "threads").text,
                     number_time(effect_ns).text,
                     draft->attribution->pace.follows_path      ? "is on the critical path"
                     : draft->attribution->idleness->is_service ? "is with no thread at work"
                                                                : "holds the program up");
        if (wait->kind == WAIT_LOCK)
            describe_holder(draft, object);
        if (told == 1 && !describe_interpreter_lock(draft, wait))
            prescribe_for_wait(draft, wait, TAKE(what));
    }
    if (cause != CAUSE_LOCKS || draft->assessment->user[CAUSE_LOCKS] < 0.2)
        return;
    add_evidence(draft, BASIS_SIMULATED,
                 "For %.0f%% of its CPU time it spins on a pause instruction",
                 100 * draft->assessment->user[CAUSE_LOCKS]);
    double spinning = draft->assessment->user[CAUSE_LOCKS];
    prescribe(draft,
              (struct prescription){
                  CURE_SHORTEN_LOCK, .of_cpu = {0.8 * spinning, 0, spinning},
                  .verdict = xstrdup("spins, waiting for another thread"),
                  .advice = xstrdup("Hold the lock for less time, or block instead of spinning.")});
}
