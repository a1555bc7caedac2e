/* Computing, branches and sharing. */
#include "analysis/causes/evidence/checks.h"
#include "analysis/causes/words/draft.h"
#include "base/string_map.h"

#include <math.h>

enum {
    MOST_SHARED_LINES = 3
};

/* Of its instructions, those that work on vectors. */
#define WORTH_TELLING 0.1

static bool chain_is_in_memory(const struct hotspot *hotspot)
{
    size_t count = 0;
    vector_for_each (probe, &hotspot->probes)
        count += (*probe)->chain_is_in_memory;
    return 2 * count > hotspot->probes.count;
}

void describe_compute(struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    double cycles = PROBE_MEAN(hotspot, compute_cycles),
           instructions = PROBE_MEAN(hotspot, instructions);
    double packed = PROBE_MEAN(hotspot, packed_instructions) / instructions;
    const struct saving *savings = draft->assessment->savings;
    enum cure cure = draft->finding->cure;
    if (cure == CURE_AVOID_DIVISION ||
        (cure != CURE_VECTORISE && PROBE_MEAN(hotspot, division_cycles) > 0.5 * cycles &&
         instructions < 2 * cycles)) {
        add_evidence(draft, BASIS_SIMULATED,
                     "Divisions or square roots set the pace of its arithmetic");
        conclude(draft, 0, xstrdup("computes, at the pace of its divisions"), NULL);
    } else if (PROBE_MEAN(hotspot, atomic_cycles) > 0.5 * cycles) {
        add_evidence(
            draft, BASIS_SIMULATED,
            "Atomic instructions set its pace, though no other thread was seen on their lines");
        conclude(draft, 0, xstrdup("computes, at the pace of its atomic instructions"), NULL);
    } else if (cure == CURE_BREAK_CHAIN ||
               (!cure && (savings[REMEDY_CHAINS].likely >= NOTABLE || instructions < cycles))) {
        add_evidence(
            draft, BASIS_SIMULATED,
            "A chain of dependent instructions%s holds it to %.1f instructions a cycle at best",
            chain_is_in_memory(hotspot) ? ", which passes through a store and a load," : "",
            instructions / cycles);
        conclude(draft, 0,
                 xstrdup(chain_is_in_memory(hotspot)
                             ? "computes, in one chain through memory"
                             : "computes, in one chain of dependent instructions"),
                 NULL);
    } else {
        if (packed >= WORTH_TELLING || cure == CURE_VECTORISE)
            add_evidence(draft, BASIS_SIMULATED, "%.0f%% of its instructions work on vectors",
                         100 * packed);
        const double *user = draft->assessment->user;
        bool may_be_held_up = user[CAUSE_MEMORY] >= NOTABLE || user[CAUSE_BRANCHES] >= NOTABLE ||
                              user[CAUSE_UNKNOWN] >= NOTABLE;
        conclude(draft, 0,
                 xstrdup(cure == CURE_VECTORISE
                             ? "computes one value at a time, in a loop that could use vectors"
                         : may_be_held_up ? "mostly computes"
                                          : "computes, and is not held up by memory or branches"),
                 NULL);
    }
}

void describe_branches(struct finding_draft *draft)
{
    const struct store *store = draft->store;
    site_id site = blamed_site(draft, CAUSE_BRANCHES);
    double runs = 0, misses = 0, indirect = 0;
    vector_for_each (item, &draft->hotspot->probes) {
        const struct probe *probe = *item;
        if (probe_weight(probe) == 0 ||
            (site && location_program_site(store, probe->branch) != site))
            continue;
        runs += probe->branch_runs;
        misses += probe->branch_misses;
        indirect += probe->is_indirect_branch ? probe->branch_misses : 0;
    }
    const struct ratio_amounts *counted = &draft->hotspot->counted[RATIO_BRANCH_MISSES];
    if (counted->numerator.count && counted->denominator.count)
        add_evidence(draft, BASIS_MEASURED, "%.1f%% of its branches were mispredicted",
                     ratio_of(RATIO_BRANCH_MISSES, counted->numerator, counted->denominator).value);
    bool is_indirect = 2 * indirect > misses;
    const char *kind = is_indirect ? "indirect jump or call" : "branch";
    function_id callee = site ? 0 : (function_id)heaviest_key(&draft->hotspot->callees);
    bool is_in_callee =
        (double)map_value(&draft->hotspot->callees, callee) > draft->hotspot->cpu_ns / 3;
    struct number_text place = is_in_callee
                                   ? (struct number_text){" in the library code that it calls"}
                                   : at_site(store, site);
    if (draft->assessment->branches_by_position)
        add_evidence(draft, BASIS_ESTIMATED,
                     "It rewrites the data that its branches test, so emulation sees too few "
                     "mispredictions; %.0f%% of its samples lie just after such a branch",
                     100 * draft->assessment->after_data_branch);
    AUTO_FREE char *rate = misprediction_rate(misses, runs, is_indirect);
    if (rate)
        add_evidence(draft, BASIS_SIMULATED, "The %s%s is mispredicted %s", kind,
                     site ? place.text : " that fares worst in each emulation", rate);
    conclude(
        draft, site,
        xformat("loses %s to mispredictions of %s %s%s",
                draft->assessment->shares[CAUSE_BRANCHES] >= 0.5 ? "its time" : "part of its time",
                site          ? "the"
                : is_indirect ? "an"
                              : "a",
                kind, place.text),
        NULL);
}

static char *describe_place(const struct store *store, text_id name, uint32_t offset)
{
    return name ? xstrdup(text_at(store, name)) : xformat("byte %u", offset);
}

static char *describe_thread(const struct store *store, thread_id id)
{
    const struct thread *thread = thread_at(store, id);
    return xformat("%u%s%s%s", thread->tid, thread->name ? " (" : "", text_at(store, thread->name),
                   thread->name ? ")" : "");
}

static void describe_shared_line(struct finding_draft *draft, const struct shared_line *line)
{
    const struct store *store = draft->store;
    AUTO_FREE char *own = describe_place(store, line->name, line->offset),
                   *other = describe_place(store, line->other_name, line->other_offset);
    AUTO_FREE char *first = describe_thread(store, line->thread),
                   *second = describe_thread(store, line->other_thread);
    add_evidence(draft, BASIS_SIMULATED, "Thread %s %s %s while thread %s %s %s%s", first,
                 line->writes ? "writes" : "reads", own, second,
                 line->other_writes ? "writes" : "reads", line->overlaps ? "it" : other,
                 line->overlaps ? ": true sharing" : " in the same cache line: false sharing");
    if (line->overlaps)
        conclude(draft, 0,
                 xformat("is slowed by true sharing: threads contend for %s",
                         line->name ? own : "the same bytes"),
                 NULL);
    else
        conclude(draft, 0,
                 xformat("is slowed by false sharing: %s and %s lie in one cache line", own, other),
                 NULL);
}

void describe_sharing(struct finding_draft *draft)
{
    AUTO(string_map_free) struct string_map told = {0};
    vector_for_each (item, &draft->hotspot->shared_lines) {
        const struct shared_line *line = *item;
        uint64_t one = map_key_pair(line->name, line->offset),
                 other = map_key_pair(line->other_name, line->other_offset);
        if (string_map_count(&told) < MOST_SHARED_LINES &&
            !string_map_insert(&told, NUMBERS_KEY(LESSER(one, other), GREATER(one, other)))
                 ->value++)
            describe_shared_line(draft, line);
    }
    if (!string_map_count(&told))
        add_evidence(draft, BASIS_SIMULATED, "Other threads write cache lines that it uses");
    conclude(draft, 0, xstrdup("is slowed by cache lines that it shares with other threads"), NULL);
}
