/* Computing, branches and sharing. */
#include "analysis/causes/words/telling.h"
#include "base/string_map.h"

#include <math.h>

enum {
    CORE_WIDTH = 4,
    MOST_SHARED_LINES = 3
};

void tell_compute(struct telling *telling)
{
    const struct suspect *suspect = telling->suspect;
    double cycles = PROBE_MEAN(suspect, compute_cycles),
           instructions = PROBE_MEAN(suspect, instructions);
    double packed = PROBE_MEAN(suspect, packed_instructions) / instructions;
    if (PROBE_MEAN(suspect, division_cycles) > 0.5 * cycles && instructions < 2 * cycles) {
        tell(telling, BASIS_SIMULATED, "Divisions or square roots set its pace, not memory");
        conclude(
            telling, 0, xstrdup("computes, at the pace of its divisions"),
            xstrdup("Multiply by a reciprocal that is worked out once, or divide less often."));
    } else if (PROBE_MEAN(suspect, atomic_cycles) > 0.5 * cycles) {
        tell(telling, BASIS_SIMULATED,
             "Atomic instructions set its pace, though no other thread was seen on their lines");
        conclude(telling, 0, xstrdup("computes, at the pace of its atomic instructions"),
                 xstrdup("Add up in a local variable, and publish the result now and then."));
    } else if (instructions < cycles * CORE_WIDTH / 2.5) {
        tell(telling, BASIS_SIMULATED,
             "Its data is at hand, but each instruction waits for the one before: at best %.1f run "
             "in a cycle",
             instructions / cycles);
        conclude(telling, 0, xstrdup("computes, in one chain of dependent instructions"),
                 xstrdup("Work on several independent chains at once, as with several sums in "
                         "place of one."));
    } else {
        if (instructions > 0)
            tell(telling, BASIS_SIMULATED,
                 "It keeps the core busy, and %.0f%% of its instructions work on vectors",
                 100 * packed);
        const double *user = telling->assessment->user;
        bool is_held_up = user[CAUSE_MEMORY] >= NOTABLE || user[CAUSE_BRANCHES] >= NOTABLE;
        conclude(telling, 0,
                 xstrdup(is_held_up ? "mostly computes"
                                    : "computes, and is not held up by memory or branches"),
                 xstrdup(packed < 0.1 ? "Do less work, with a better algorithm or by reusing "
                                        "results; or vectorise it, or share it among threads."
                                      : "Do less work, with a better algorithm or by reusing "
                                        "results; or share it among threads."));
    }
}

void tell_branches(struct telling *telling)
{
    const struct store *store = telling->store;
    site_id site = blamed_site(telling, CAUSE_BRANCHES);
    double runs = 0, misses = 0, indirect = 0;
    vector_for_each (item, &telling->suspect->probes) {
        const struct probe *probe = *item;
        if (site && location_program_site(store, probe->branch) != site)
            continue;
        runs += probe_weight(probe) * probe->branch_runs;
        misses += probe_weight(probe) * probe->branch_misses;
        indirect += probe->is_indirect_branch ? probe_weight(probe) * probe->branch_misses : 0;
    }
    const struct counted *counted = &telling->suspect->counted[RATIO_BRANCH_MISSES];
    if (counted->numerator.count && counted->denominator.count)
        tell(telling, BASIS_MEASURED, "%.1f%% of its branches were mispredicted",
             ratio_of(RATIO_BRANCH_MISSES, counted->numerator, counted->denominator).value);
    bool is_indirect = 2 * indirect > misses;
    const char *kind = is_indirect ? "indirect jump or call" : "branch";
    function_id callee = site ? 0 : (function_id)heaviest_key(&telling->suspect->callees);
    bool is_in_callee =
        (double)map_value(&telling->suspect->callees, callee) > telling->suspect->cpu_ns / 3;
    struct number_text place = is_in_callee
                                   ? (struct number_text){" in the library code that it calls"}
                                   : at_site(store, site);
    if (telling->assessment->branches_by_position)
        tell(telling, BASIS_ESTIMATED,
             "It rewrites the data that its branches test, so emulation sees too few "
             "mispredictions; %.0f%% of its samples lie just after such a branch",
             100 * telling->assessment->after_data_branch);
    if (runs > 0)
        tell(telling, BASIS_SIMULATED, "%s %s%s is mispredicted %.0f%% of the time",
             site ? "The" : "The worst", kind, place.text, 100 * misses / runs);
    conclude(
        telling, site,
        xformat("loses its time to mispredictions of %s %s%s",
                site          ? "the"
                : is_indirect ? "an"
                              : "a",
                kind, place.text),
        xstrdup(is_indirect
                    ? "Group the items by kind, so that the same target comes many times in a row."
                    : "Replace the branch with arithmetic or a conditional move, or order the data "
                      "so that it goes one way for long runs."));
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

static void tell_shared_line(struct telling *telling, const struct shared_line *line)
{
    const struct store *store = telling->store;
    AUTO_FREE char *own = describe_place(store, line->name, line->offset),
                   *other = describe_place(store, line->other_name, line->other_offset);
    AUTO_FREE char *first = describe_thread(store, line->thread),
                   *second = describe_thread(store, line->other_thread);
    tell(telling, BASIS_SIMULATED, "Thread %s %s %s while thread %s %s %s%s", first,
         line->writes ? "writes" : "reads", own, second, line->other_writes ? "writes" : "reads",
         line->overlaps ? "it" : other,
         line->overlaps ? ": true sharing" : " in the same cache line: false sharing");
    if (line->overlaps)
        conclude(telling, 0,
                 xformat("is slowed by true sharing: threads contend for %s",
                         line->name ? own : "the same bytes"),
                 xstrdup("Give each thread a copy of its own, and combine them at the end or now "
                         "and then."));
    else
        conclude(telling, 0,
                 xformat("is slowed by false sharing: %s and %s lie in one cache line", own, other),
                 xstrdup("Give what each thread writes a cache line of its own, with alignas(64) "
                         "or padding."));
}

void tell_sharing(struct telling *telling)
{
    AUTO(string_map_free) struct string_map told = {0};
    vector_for_each (item, &telling->suspect->shared_lines) {
        const struct shared_line *line = *item;
        uint64_t one = map_key_pair(line->name, line->offset),
                 other = map_key_pair(line->other_name, line->other_offset);
        if (string_map_count(&told) < MOST_SHARED_LINES &&
            !string_map_insert(&told, NUMBERS_KEY(LESSER(one, other), GREATER(one, other)))
                 ->value++)
            tell_shared_line(telling, line);
    }
    if (!string_map_count(&told))
        tell(telling, BASIS_SIMULATED, "Other threads write cache lines that it uses");
    conclude(telling, 0, xstrdup("is slowed by cache lines that it shares with other threads"),
             xstrdup("Keep what each thread writes in cache lines of its own."));
}
