/* System calls, page faults and the CPU time of contended locks. */
#include "analysis/causes/evidence/kernel_time.h"
#include "analysis/causes/software/describe.h"
#include "analysis/causes/software/libraries.h"
#include "base/clock.h"
#include "base/text/lines.h"

#include <math.h>

/* Of a hotspot's CPU time. */
#define MUCH_LOCKING 0.25

enum {
    SMALL_TRANSFER = 2048,
    FAULT_NS = 500, /* the least that each costs the kernel */
    TRANSFER_NS = 100,
    SLOW_FAULT_NS = 15000, /* and the most, as in a guest whose host must supply the page */
    SLOW_TRANSFER_NS = 50000,
    SLOW_BYTE_NS = 5,
    START_UP_FAULTS_NS = 4000000,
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
    /* Any process takes this long to map its code and libraries. */
    if (hotspot->kernel_ns < START_UP_FAULTS_NS) {
        conclude(draft, 0, xstrdup("makes page faults"), NULL);
        return;
    }
    /* The kernel still has to clear each page. */
    struct saving removed =
        saving_scale((struct saving){0.72, 0.3, 0.9},
                     (hotspot->fault_ns ?: hotspot->kernel_ns) / hotspot->cpu_ns);
    prescribe(draft, (struct prescription){
                         CURE_HUGE_PAGES, .of_cpu = removed,
                         .verdict = xstrdup(hotspot->kernel_ns > hotspot->cpu_ns / 2
                                                ? "spends its time in the kernel, on page faults"
                                                : "spends part of its time on page faults"),
                         .advice = xstrdup("Ask for huge pages with madvise(MADV_HUGEPAGE), or "
                                           "reuse memory instead of getting it afresh.")});
}

/* The counts cover only a part of its time in the kernel. */
static double scale_of_counts(const struct hotspot *hotspot)
{
    return hotspot->kernel_use.time_ns > hotspot->kernel_ns / 4
               ? hotspot->kernel_ns / hotspot->kernel_use.time_ns
               : 0;
}

/* 0 where they explain nothing: a few reads at start-up are in the counts too. */
static double count_transfers(const struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    const char *wrapper = chief_wrapper(draft);
    bool matter = (may_make(wrapper, "read") || may_make(wrapper, "write")) &&
                  hotspot->kernel_use.transfers * SLOW_TRANSFER_NS +
                          hotspot->kernel_use.transferred_bytes * SLOW_BYTE_NS >
                      hotspot->kernel_use.time_ns / 4;
    return matter ? scale_of_counts(hotspot) * hotspot->kernel_use.transfers : 0;
}

/* Adds the evidence, and returns the bytes that a call moves, or NAN. */
static double describe_sizes(struct finding_draft *draft, struct system_calls calls)
{
    const struct hotspot *hotspot = draft->hotspot;
    double transfers = isnan(calls.gap) || !isnan(calls.size) ? count_transfers(draft) : 0;
    if (!isnan(calls.gap) && calls.name)
        add_evidence(draft, BASIS_SIMULATED,
                     "It makes a %s call after every %.0f or so of its own instructions",
                     calls.name, calls.gap);
    if (transfers > 0) {
        double size = hotspot->kernel_use.transferred_bytes / hotspot->kernel_use.transfers;
        add_evidence(
            draft, BASIS_ESTIMATED,
            "It makes about %s reads and writes, %s for each second of its CPU time, of %s on "
            "average",
            number_count(transfers).text, number_count(transfers * SECOND / hotspot->cpu_ns).text,
            number_of(round(size), "byte", "bytes").text);
        return fmin(size, calls.size);
    }
    /* A call that receives may get far less than its buffer holds. */
    bool receives = calls.name && (strstr(calls.name, "read") || strstr(calls.name, "recv"));
    if (isnan(calls.size) || (receives && calls.size >= SMALL_TRANSFER))
        return NAN;
    add_evidence(draft, BASIS_SIMULATED, "Each asks for %s on average",
                 number_of(round(calls.size), "byte", "bytes").text);
    return calls.size;
}

void describe_system_calls(struct finding_draft *draft, const char *call, struct prescription batch)
{
    struct system_calls calls = find_calls(draft);
    double size = describe_sizes(draft, calls);
    bool flushes = draft->hotspot->habit->habit == HABIT_FLUSH;
    if (size >= SMALL_TRANSFER) {
        free(batch.verdict);
        free(batch.advice);
        conclude(draft, batch.site,
                 xformat("moves data through the kernel under %s, already in large pieces", call),
                 NULL);
        return;
    }
    if (!flushes) {
        free(batch.verdict);
        batch.verdict = isnan(size) ? xformat("makes system calls, under %s", call)
                                    : xformat("makes very many %s calls of %s each",
                                              isnan(calls.gap) || !calls.name ? call : calls.name,
                                              number_of(round(size), "byte", "bytes").text);
    }
    if (isnan(size) && !flushes) {
        AUTO_FREE char *advice = batch.advice;
        batch.advice = xformat("%s dwell could not see how much each moves now.", advice);
        batch.of_cpu.low = 0;
    }
    /* The bytes still have to be moved: SMALL_TRANSFER of them cost about as much as a call. */
    if (size > 0)
        batch.of_cpu =
            (struct saving){batch.of_cpu.likely * (1 - size / (size + SMALL_TRANSFER)),
                            batch.of_cpu.low * (1 - size / SMALL_TRANSFER), batch.of_cpu.high};
    prescribe(draft, batch);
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

/* The time under lines at which a lock's own code was inlined, as all of Rust's is. */
static double inlined_locking_ns(const struct finding_draft *draft)
{
    const struct store *store = draft->store;
    double ns = 0;
    map_for_each (entry, &draft->hotspot->locations) {
        site_id id = location_at(store, (location_id)entry->key)->site;
        while (id && !name_takes_lock(function_name(store, site_at(store, id)->function)))
            id = site_at(store, id)->inlined_at;
        ns += id ? (double)entry->value : 0;
    }
    return ns;
}

void describe_contention(struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    if (thread_end(draft->store) <= 2 ||
        hotspot->cpu_effect_ns + hotspot->wait_effect_ns[CAUSE_LOCKS] < hotspot_effect(hotspot) / 2)
        return;
    double locking_ns = 0, sleeping_ns = 0;
    map_for_each (entry, &hotspot->callees) {
        if (!name_takes_lock(function_name(draft->store, (function_id)entry->key)))
            continue;
        locking_ns += (double)entry->value;
        sleeping_ns += (double)map_value(&hotspot->kernel_callees, entry->key);
    }
    locking_ns = fmax(locking_ns, inlined_locking_ns(draft));
    double locking = locking_ns / hotspot->cpu_ns, sharing = draft->assessment->user[CAUSE_SHARING];
    if (!(locking > MUCH_LOCKING) || (sleeping_ns < locking_ns / 10 && sharing < NOTABLE))
        return;
    add_evidence(draft, BASIS_MEASURED, "%s of its CPU time is for taking and releasing a lock",
                 number_time(locking_ns).text);
    /* The data that the lock guards goes from core to core with it. */
    struct saving part = {0.96, 0.3, 1};
    prescribe(draft,
              (struct prescription){
                  CURE_SHORTEN_LOCK,
                  .of_cpu = saving_scale(part, locking + (1 - locking) * sharing), .of_wait = part,
                  .verdict = xstrdup("contends for a lock"),
                  .advice = xstrdup("Take the lock less often: let each thread work on data of its "
                                    "own, and combine that at the end or now and then.")});
}

void describe_kernel(struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    if (hotspot->wait_effect_ns[CAUSE_KERNEL] > hotspot->kernel_ns) {
        describe_wait(draft, CAUSE_KERNEL);
        return;
    }
    if (function_stands_for_kernel(draft->store, hotspot->function)) {
        add_evidence(draft, BASIS_MEASURED, "No stack leads from these %s to the program's code",
                     number_time(hotspot->cpu_ns).text);
        conclude(draft, 0, xstrdup("has no known caller"), NULL);
        return;
    }
    double after_calls_ns =
        draft->assessment->user[CAUSE_KERNEL] * (hotspot->cpu_ns - hotspot->kernel_ns);
    add_evidence(
        draft, hotspot->kernel_is_inferred || after_calls_ns > 0 ? BASIS_ESTIMATED : BASIS_MEASURED,
        "%s of its %s of CPU time is in the kernel",
        number_time(hotspot->kernel_ns + after_calls_ns).text, number_time(hotspot->cpu_ns).text);
    double faults = scale_of_counts(hotspot) * hotspot->kernel_use.faults;
    struct system_calls calls = find_calls(draft);
    if (is_faulting(hotspot, faults, count_transfers(draft), &calls)) {
        describe_faults(draft, faults);
        return;
    }
    if (draft->finding->cure == CURE_SHORTEN_LOCK)
        return;
    describe_sizes(draft, calls);
    char *verdict = calls.name ? xformat("spends its time in the kernel, on %s calls", calls.name)
                               : xstrdup("spends its time in the kernel");
    /* Only an emulation that soon reaches the next call shows that the calls are many. */
    if (!calls.name || isnan(calls.gap))
        conclude(draft, 0, verdict, NULL);
    else
        prescribe(
            draft,
            (struct prescription){
                CURE_BATCH_CALLS,
                .of_cpu = saving_scale((struct saving){0.9, 0, 1},
                                       (hotspot->kernel_ns + after_calls_ns) / hotspot->cpu_ns),
                .verdict = verdict,
                .advice = xformat("Call %s less often: do more in each call, or keep its result.",
                                  calls.name)});
}
