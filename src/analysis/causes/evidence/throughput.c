#include "analysis/causes/evidence/throughput.h"

#include "analysis/causes/evidence/checks.h"
#include "emulate/overlay.h"
#include "store/tables/property.h"

#include <math.h>

enum {
    FEWEST_TIMED = 3
};

/* Of a hotspot's instructions, those of floating-point arithmetic. */
#define NUMERIC 0.15
/* Of a hotspot's CPU time, that in its own instructions. */
#define MOSTLY_OWN 0.6
/* Two measurements of one speed differ by this much. */
#define NOISE 1.15

struct rate {
    double per_second;
    bool is_measured; /* otherwise it is by the model's cycles */
    bool has_threads;
    run_id run;
};

#define RATE_OF(draft, member) rate_of(draft, offsetof(struct probe, member))

/* The median over the probes. Its `per_second` is 0 when the recording cannot tell. */
static struct rate rate_of(const struct finding_draft *draft, size_t offset_of_uint32)
{
    AUTO(vector_free) struct VECTOR(double) timed = {0}, modelled = {0};
    struct rate rate = {0};
    thread_id thread = 0;
    vector_for_each (item, &draft->hotspot->probes) {
        const struct probe *probe = *item;
        if (probe_weight(probe) == 0)
            continue;
        double amount = *(const uint32_t *)((const char *)probe + offset_of_uint32);
        vector_push(&modelled, amount / probe_cycles(probe));
        if (probe->measured_cycles)
            vector_push(&timed, amount / probe->measured_cycles);
        rate.has_threads |= thread && probe->thread != thread;
        thread = probe->thread;
    }
    rate.run = thread_run(draft->store, thread);
    rate.is_measured = timed.count >= FEWEST_TIMED;
    __auto_type rates = rate.is_measured ? &timed : &modelled;
    vector_sort(rates, compare_doubles);
    if (rates->count)
        rate.per_second = rates->items[rates->count / 2] *
                          (double)run_property(draft->store, rate.run, PROPERTY_CLOCK);
    return rate;
}

static struct number_text billions(double amount)
{
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.*f", amount < 0.95e9 ? 2 : amount < 9.95e9,
             amount / 1e9);
    return number;
}

static const char *each_thread(struct rate rate)
{
    return rate.has_threads ? " in each thread" : "";
}

static void describe_bandwidth(struct finding_draft *draft)
{
    struct rate lines = RATE_OF(draft, streamed_lines);
    if (lines.per_second == 0)
        return;
    if (!lines.is_measured) {
        if (draft->finding->cause == CAUSE_MEMORY)
            add_evidence(
                draft, BASIS_MEASURED,
                "Its GB/s are not known: too few pairs of samples showed how far it had got");
        return;
    }
    double rate = LINE_SIZE * lines.per_second;
    double ceiling = (double)run_property(draft->store, lines.run, PROPERTY_MEMORY_CEILING);
    AUTO_FREE char *cache = xformat(PROPERTY_CACHE, CACHE_LEVELS);
    run_id run;
    bool is_cached = hotspot_working_set(draft->store, draft->hotspot, &run) <
                     2 * run_property(draft->store, lines.run, cache);
    AUTO_FREE char *beside =
        ceiling == 0 ? xstrdup("this machine's ceiling was not measured")
        : rate > NOISE * ceiling && !is_cached
            ? xstrdup("the machine was too busy for its ceiling to be measured")
            : xformat("one core of this machine can read %s GB/s from memory%s",
                      billions(ceiling).text,
                      is_cached ? ", and more from its last-level cache" : "");
    add_evidence(draft, BASIS_ESTIMATED, "It streams %s GB/s%s; %s", billions(rate).text,
                 each_thread(lines), beside);
}

static void describe_flops(struct finding_draft *draft)
{
    struct rate flops = RATE_OF(draft, flops);
    if (flops.per_second == 0)
        return;
    bool is_single =
        2 * PROBE_MEAN(draft->hotspot, single_flops) > PROBE_MEAN(draft->hotspot, flops);
    double ceiling =
        (is_single ? 2 : 1) * (double)run_property(draft->store, flops.run, PROPERTY_FLOPS_CEILING);
    AUTO_FREE char *beside =
        ceiling == 0 ? xstrdup("this machine's ceiling was not measured")
        : flops.per_second > NOISE * ceiling
            ? xstrdup("the machine was too busy for its ceiling to be measured")
            : xformat("one core of this machine can do %s in %s precision", billions(ceiling).text,
                      is_single ? "single" : "double");
    add_evidence(draft, flops.is_measured ? BASIS_ESTIMATED : BASIS_SIMULATED,
                 "%s %s GFLOP/s%s; %s",
                 flops.is_measured ? "It does" : "By the model, it does about",
                 billions(flops.per_second).text, each_thread(flops), beside);
}

void describe_throughput(struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    const double *shares = draft->assessment->shares;
    if (draft->assessment->probes < FEWEST_PROBES ||
        shares[CAUSE_COMPUTE] + shares[CAUSE_MEMORY] < MOSTLY_OWN)
        return;
    double called_ns = 0;
    map_for_each (callee, &hotspot->callees)
        called_ns += (double)callee->value;
    bool is_own = hotspot->cpu_ns - called_ns >= MOSTLY_OWN * hotspot->cpu_ns;
    bool is_numeric = PROBE_MEAN(hotspot, flops) >= NUMERIC * PROBE_MEAN(hotspot, instructions);
    draft->finding->hottest = is_own ? (location_id)heaviest_key(&hotspot->locations) : 0;
    draft->finding->is_numeric = is_numeric && shares[CAUSE_BRANCHES] < NOTABLE;
    if (shares[CAUSE_MEMORY] >= NOTABLE &&
        4 * PROBE_MEAN(hotspot, streamed_lines) > PROBE_MEAN(hotspot, fetched_lines))
        describe_bandwidth(draft);
    if (is_numeric)
        describe_flops(draft);
}
