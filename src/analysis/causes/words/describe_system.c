/* The kernel, and waits. */
#include "analysis/causes/words/draft.h"
#include "analysis/locks/locks.h"
#include "base/clock.h"
#include "base/text/lines.h"

#include <math.h>

enum {
    SMALL_TRANSFER = 2048,
    FAULT_NS = 500, /* the least that each costs the kernel */
    TRANSFER_NS = 100,
    SLOW_FAULT_NS = 15000, /* and the most, as in a guest whose host must supply the page */
    SLOW_TRANSFER_NS = 50000,
    SLOW_BYTE_NS = 5,
    MOST_WAITS = 2,
};

struct system_calls {
    const char *name; /* NULL: not known */
    double size;      /* NAN: not known */
    double gap;       /* instructions before the call; NAN where few emulations reached one */
};

/* The library function under which most of the kernel's time was seen, if its name tells the call.
 */
static const char *chief_wrapper(const struct finding_draft *draft)
{
    function_id wrapper = (function_id)heaviest_key(&draft->hotspot->wrappers);
    const char *name = wrapper ? function_name(draft->store, wrapper) : NULL;
    return name && !strstr(name, "syscall") && !strstr(name, "+0x") ? name : NULL;
}

/* Such as __libc_write and write, or send and sendto. */
static bool may_make(const char *wrapper, const char *call)
{
    return !wrapper || strstr(wrapper, call) || text_starts_with(call, wrapper);
}

static struct system_calls find_calls(const struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    AUTO(map_free) struct map names = {0};
    double reached = 0, instructions = 0, sized = 0, bytes = 0;
    /* An emulation reaches the next call, which need not be the one that takes the time. */
    const char *wrapper = chief_wrapper(draft);
    vector_for_each (probe, &hotspot->probes)
        if ((*probe)->makes_call && may_make(wrapper, text_at(draft->store, (*probe)->call)))
            map_insert(&names, (*probe)->call)->value++;
    text_id name = (text_id)heaviest_key(&names);
    vector_for_each (item, &hotspot->probes) {
        const struct probe *probe = *item;
        if (!probe->makes_call || probe->call != name || !names.count)
            continue;
        reached++;
        instructions += probe->instructions;
        sized += probe->call_size > 0;
        bytes += probe->call_size ? (double)(probe->call_size - 1) : 0;
    }
    /* Where the kernel cannot be sampled, samples gather in the library function that enters it. */
    function_id callee = (function_id)heaviest_key(
        hotspot->kernel_callees.count ? &hotspot->kernel_callees : &hotspot->callees);
    bool is_frequent = 3 * reached > (double)hotspot->probes.count;
    struct system_calls calls = {callee && (is_frequent || hotspot->kernel_callees.count)
                                     ? function_name(draft->store, callee)
                                     : NULL,
                                 NAN, NAN};
    if (is_frequent)
        calls = (struct system_calls){name ? text_at(draft->store, name) : calls.name,
                                      bytes / sized, instructions / reached};
    return calls;
}

static void describe_faults(struct finding_draft *draft, double faults)
{
    const struct hotspot *hotspot = draft->hotspot;
    if (hotspot->fault_ns > 0)
        add_evidence(draft, BASIS_MEASURED, "%s of that is for page faults",
                     number_time(hotspot->fault_ns).text);
    if (faults > 0)
        add_evidence(draft, BASIS_ESTIMATED,
                     "It makes about %s page faults, %s for each second of its CPU time",
                     number_count(faults).text,
                     number_count(faults * SECOND / hotspot->cpu_ns).text);
    conclude(draft, 0, xstrdup("spends its time in the kernel, on page faults"),
             xstrdup("Reuse memory instead of getting it afresh, or ask for huge pages with "
                     "madvise(MADV_HUGEPAGE)."));
}

static void describe_calls(struct finding_draft *draft, struct system_calls calls, double transfers)
{
    const struct hotspot *hotspot = draft->hotspot;
    const char *name = calls.name ? calls.name : transfers > 0 ? "read or write" : "system";
    if (!isnan(calls.gap))
        add_evidence(draft, BASIS_SIMULATED,
                     "It makes a %s call after every %.0f or so of its own instructions", name,
                     calls.gap);
    else if (hotspot->kernel_callees.count)
        add_evidence(draft, BASIS_MEASURED, "Most of that is under %s", name);
    if (transfers > 0) {
        double size = hotspot->kernel_use.transferred_bytes / hotspot->kernel_use.transfers;
        add_evidence(
            draft, BASIS_ESTIMATED,
            "It makes about %s reads and writes, %s for each second of its CPU time, of %s on "
            "average",
            number_count(transfers).text, number_count(transfers * SECOND / hotspot->cpu_ns).text,
            number_of(round(size), "byte", "bytes").text);
        calls.size = isnan(calls.size) ? size : calls.size;
    } else if (!isnan(calls.size)) {
        add_evidence(draft, BASIS_SIMULATED, "Each asks for %s on average",
                     number_of(round(calls.size), "byte", "bytes").text);
    }
    if (calls.size < SMALL_TRANSFER)
        conclude(draft, 0,
                 xformat("spends its time in the kernel: it makes very many %s calls of %s each",
                         name, number_of(round(calls.size), "byte", "bytes").text),
                 xstrdup("Buffer the data, so that each call moves 64 KB or so."));
    else if (calls.name || transfers > 0)
        conclude(
            draft, 0, xformat("spends its time in the kernel, on %s calls", name),
            xstrdup(
                isnan(calls.size)
                    ? "Make fewer calls: batch them, or keep their results."
                    : "Move fewer bytes through the kernel, as with mmap, sendfile or splice."));
    else
        conclude(
            draft, 0, xstrdup("spends its time in the kernel"),
            xstrdup(hotspot->kernel_is_inferred
                        ? "Record as a user who may sample the kernel, to see what it does there."
                        : "See what it does there with 'dwell report --view tree'."));
}

/* A few reads at start-up are in the counts too, and explain nothing. */
static bool transfers_matter(const struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    const char *wrapper = chief_wrapper(draft);
    return (may_make(wrapper, "read") || may_make(wrapper, "write")) &&
           hotspot->kernel_use.transfers * SLOW_TRANSFER_NS +
                   hotspot->kernel_use.transferred_bytes * SLOW_BYTE_NS >
               hotspot->kernel_use.time_ns / 4;
}

static bool is_faulting(const struct hotspot *hotspot, double faults, double transfers,
                        const struct system_calls *calls)
{
    if (!hotspot->kernel_is_inferred)
        return hotspot->fault_ns > hotspot->kernel_ns / 2.5;
    if (faults * FAULT_NS > fmax(hotspot->kernel_ns / 10, transfers * TRANSFER_NS))
        return true;
    return isnan(calls->gap) && !transfers && faults * SLOW_FAULT_NS > hotspot->kernel_ns;
}

void describe_kernel(struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    if (hotspot->wait_effect_ns[CAUSE_KERNEL] > hotspot->kernel_ns) {
        describe_wait(draft, CAUSE_KERNEL);
        return;
    }
    double after_calls_ns =
        draft->assessment->user[CAUSE_KERNEL] * (hotspot->cpu_ns - hotspot->kernel_ns);
    add_evidence(
        draft, hotspot->kernel_is_inferred || after_calls_ns > 0 ? BASIS_ESTIMATED : BASIS_MEASURED,
        "%s of its %s of CPU time is in the kernel",
        number_time(hotspot->kernel_ns + after_calls_ns).text, number_time(hotspot->cpu_ns).text);
    /* The counts cover only a part of its time there. */
    double scale = hotspot->kernel_use.time_ns > hotspot->kernel_ns / 4
                       ? hotspot->kernel_ns / hotspot->kernel_use.time_ns
                       : 0;
    double faults = scale * hotspot->kernel_use.faults,
           transfers = transfers_matter(draft) ? scale * hotspot->kernel_use.transfers : 0;
    struct system_calls calls = find_calls(draft);
    if (is_faulting(hotspot, faults, transfers, &calls))
        describe_faults(draft, faults);
    else
        describe_calls(draft, calls, isnan(calls.gap) || !isnan(calls.size) ? transfers : 0);
}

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
