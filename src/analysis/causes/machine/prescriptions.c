#include "analysis/causes/machine/prescriptions.h"

#include "analysis/causes/layouts.h"
#include "analysis/causes/machine/memory_walk.h"
#include "analysis/causes/software/code_signs.h"
#include "analysis/causes/software/source/source_signs.h"
#include "analysis/causes/software/source/turns.h"
#include "analysis/causes/threads/elapsed_saving.h"
#include "analysis/code/known_code.h"
#include "query/own_code.h"

#include <math.h>

enum {
    PAGE_BYTES = 4096,
    SLOWEST_FAULT_NS = 10000,
    INTERPRETER_INSTRUCTIONS = 3000,
};

/* Of a hotspot's time. */
#define WORTH_AN_EDIT 0.15
#define WORTH_ONE_CALL 0.06
#define WORTH_PREFETCHING 0.25  /* unless mispredictions keep the core from running ahead itself */
#define WORTH_AMONG_CAUSES 0.25 /* other causes fill the gaps that a chain leaves */
#define WORTH_NEW_TYPES 0.35
#define WORTH_INTERLEAVING 0.4 /* four copies of a loop's state seldom fit the registers */
#define WORTH_ADDING_UP 0.5    /* atomics that take less may be there to synchronise */
/* An edit that is aimed at one fault goes before a general one, unless it saves much less. */
#define NEARLY_AS_GOOD 0.5

/* What the choice of an edit, and its wording, go by. */
struct case_notes {
    const struct store *store;
    const struct hotspot *hotspot;
    struct type_layout layout;
    struct memory_walk walk;
    enum language language;
};

struct candidate {
    bool applies;
    enum cure cure;
    enum cause cause;
    struct saving saves;
    site_id site;
    const char *advice; /* NULL where `advise` words it */
    char *(*advise)(const struct case_notes *notes);
    double least; /* the saving that is worth it; 0: WORTH_AN_EDIT */
};

/* The share of the probes for which a flag of struct probe is set, of those with the remedy. */
#define SHARE_WITH(hotspot, remedy, flag) share_with(hotspot, remedy, offsetof(struct probe, flag))

static double share_with(const struct hotspot *hotspot, enum remedy remedy, size_t offset_of_flag)
{
    double with = 0, all = 0;
    vector_for_each (probe, &hotspot->probes) {
        if (probe_remedied(*probe, remedy, &recorded_parameters) == 0)
            continue;
        all += probe_weight(*probe);
        with += *((const bool *)*probe + offset_of_flag) ? probe_weight(*probe) : 0;
    }
    return all > 0 ? with / all : 0;
}

/* The line of a location of struct probe, where the remedy saves most. */
#define SITE_OF(draft, remedy, member) site_of(draft, remedy, offsetof(struct probe, member))

static site_id site_of(const struct finding_draft *draft, enum remedy remedy,
                       size_t offset_of_location)
{
    AUTO(map_free) struct map sites = {0};
    vector_for_each (item, &draft->hotspot->probes) {
        const struct probe *probe = *item;
        double left = probe_remedied(probe, remedy, &recorded_parameters);
        site_id site = location_program_site(
            draft->store, *(const location_id *)((const char *)probe + offset_of_location));
        if (left > 0 && site_at(draft->store, site)->line &&
            site_is_programs(draft->store, site_at(draft->store, site)))
            map_insert(&sites, site)->value +=
                1 + (uint64_t)(100 * fmax(1 - left / probe_cycles(probe), 0));
    }
    return (site_id)heaviest_key(&sites);
}

static char *advise_padding(const struct case_notes *notes)
{
    size_t overlapping = 0;
    vector_for_each (line, &notes->hotspot->shared_lines)
        overlapping += (*line)->overlaps;
    return xstrdup(
        2 * overlapping > notes->hotspot->shared_lines.count
            ? "Give each thread a copy of its own, in a cache line of its own, and combine them at "
              "the end or now and then."
            : "Give what each thread writes a cache line of its own, with alignas(64) or padding.");
}

static char *advise_swapping(const struct case_notes *notes)
{
    const struct data_layout *array = notes->walk.array;
    return xformat("Swap the loops, so that the inner one runs over the %s index of %s; where "
                   "another array needs this order, work in blocks.",
                   !array              ? "adjacent"
                   : array->is_fortran ? "first"
                                       : "last",
                   array ? text_at(notes->store, array->array) : "the array");
}

static char *advise_splitting(const struct case_notes *notes)
{
    const struct type_layout *layout = &notes->layout;
    if (!layout_is_wasteful(layout))
        return xstrdup("Keep the values that this loop uses next to each other, in an array apart "
                       "from the rest.");
    AUTO_FREE char *used = layout_list_fields(layout, FIELD_USED);
    return xformat("Keep %s in an array apart from the rest of %s%s.", used, layout->type,
                   layout->copied_bytes > layout->used_bytes
                       ? ", and move only that, with an index to the rest"
                       : "");
}

static char *advise_narrowing(const struct case_notes *notes)
{
    uint32_t held = 0, needed = 0;
    vector_for_each (probe, &notes->hotspot->probes) {
        held = GREATER(held, (*probe)->value_bytes);
        needed = GREATER(needed, (*probe)->needed_bytes);
    }
    if (held == 1)
        return xstrdup("Keep these flags as bits, if all are 0 or 1 as those seen are.");
    return xformat(
        "Use a narrower type for these %u-byte integers, if all fit: those seen need %s.", held,
        number_of(needed, "byte", "bytes").text);
}

static char *advise_prefetching(const struct case_notes *notes)
{
    static const char *const means[LANGUAGE_COUNT] = {[LANGUAGE_CPP] = "__builtin_prefetch",
                                                      [LANGUAGE_C] = "__builtin_prefetch",
                                                      [LANGUAGE_RUST] = "_mm_prefetch",
                                                      [LANGUAGE_FORTRAN] =
                                                          "a loop that only gathers the values"};
    return xformat("Work out the address some 16 turns ahead, and ask for its data early, with %s.",
                   means[notes->language]);
}

static char *advise_vectors(const struct case_notes *notes)
{
    static const char *const means[LANGUAGE_COUNT] = {
        [LANGUAGE_CPP] = "mark its pointers __restrict or add '#pragma omp simd'",
        [LANGUAGE_C] = "mark its pointers restrict or add '#pragma omp simd'",
        [LANGUAGE_RUST] = "go through slices of one length with zip or chunks_exact",
        [LANGUAGE_FORTRAN] = "declare its arrays contiguous or add '!$omp simd'"};
    if (PROBE_MEAN(notes->hotspot, branch_cycles) >
        NOTABLE * PROBE_MEAN(notes->hotspot, compute_cycles))
        return xstrdup("Vectorise this loop: work out both sides of its branches for several items "
                       "at once, and select by masks.");
    return xformat("Vectorise this loop: build with %s, and if that is not enough, %s.",
                   notes->language == LANGUAGE_RUST ? "opt-level=3" : "-O3",
                   means[notes->language]);
}

/* Integers are narrowed only if no emulation saw one that would not fit. */
static bool narrows_integers(const struct hotspot *hotspot, bool *all_fit)
{
    size_t narrowed = 0, split = 0, wide = 0;
    vector_for_each (item, &hotspot->probes) {
        const struct probe *probe = *item;
        bool is_shrunk = probe_remedied(probe, REMEDY_SHRUNK, &recorded_parameters) > 0;
        /* One that was cut short, as when the data had been freed, saw few values or none. */
        if (is_shrunk)
            *(probe->needed_bytes ? &narrowed : &split) += probe->instructions;
        else if (probe_weight(probe) > 0 && probe->has_remedies &&
                 probe->memory_cycles > probe->compute_cycles)
            wide += probe->instructions;
    }
    *all_fit = 8 * wide <= narrowed;
    return narrowed > split;
}

static bool misses_indirect_branches(const struct hotspot *hotspot)
{
    double lead = 0;
    vector_for_each (probe, &hotspot->probes)
        lead += ((*probe)->is_indirect_branch ? 1 : -1) * probe_weight(*probe) *
                (*probe)->branch_misses;
    return lead > 0;
}

static location_id hottest_location(const struct finding_draft *draft)
{
    return (location_id)heaviest_key(&draft->hotspot->locations);
}

/* Whether what is mispredicted is a choice by an item's kind. A compiler also makes a jump through
 * a table out of a row of plain tests. */
static bool dispatches(const struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    const struct site *site = site_at(draft->store, hotspot_site(draft->store, hotspot));
    return (misses_indirect_branches(hotspot) ||
            SHARE_WITH(hotspot, REMEDY_PREDICTED, is_indirect_branch) > 0.5 ||
            SHARE_WITH(hotspot, REMEDY_PREDICTED, tests_kind) > 0.5) &&
           !source_signs_at(draft->attribution->code, site).tests_characters;
}

/* A jump by kind in so long a function runs a program, whose order is not free. */
static bool is_interpreter(const struct finding_draft *draft)
{
    const struct known_routine *known =
        known_routine_at(draft->attribution->code, hottest_location(draft));
    return known && known->routine.instructions.count > INTERPRETER_INSTRUCTIONS;
}

/* Whether a loop calls the hotspot's function for one input after another. */
static bool is_called_for_each(const struct finding_draft *draft)
{
    const struct store *store = draft->store;
    const struct stack *stack = stack_at(store, draft->hotspot->stack);
    if (!stack->caller ||
        location_outer_function(store, stack->location) != draft->hotspot->function)
        return false;
    site_id call = location_program_site(store, stack_at(store, stack->caller)->location);
    AUTO(passage_free) struct passage passage = {0};
    AUTO_FREE char *called = name_plain(function_name(store, draft->hotspot->function));
    return passage_read(&passage, draft->attribution->code, site_at(store, call)) &&
           passes_each_item(&passage, called) && turns_are_independent(&passage, passage.loops[0]);
}

/* Whether its function runs a chain for one input after another, and the source does not show that
 * each goes on where the last ended, as a generator of random numbers does. */
static bool has_several_chains(const struct finding_draft *draft, site_id link)
{
    struct code_index *code = draft->attribution->code;
    loop_id loop = loop_at(code, hottest_location(draft));
    if (!loop || !(loop_get(code, loop)->parent || is_called_for_each(draft)))
        return false;
    int loops = 0;
    for (; link; link = site_at(draft->store, link)->inlined_at) {
        const struct site *site = site_at(draft->store, link);
        AUTO(passage_free) struct passage passage = {0};
        if (!site_is_programs(draft->store, site) || !passage_read(&passage, code, site))
            continue;
        for (int i = 0; i < passage.loop_count; i++)
            if (loops++ && turns_are_independent(&passage, passage.loops[i]))
                return true;
        if (function_keeps_state(&passage))
            return false;
    }
    return loops < 2;
}

/* The model puts two multiplications in a division's place. Where the next turn waits for them, a
 * subtraction spares about twice as much; elsewhere they overlap, and cost no more than it does. */
static struct saving by_subtracting(struct saving modelled, bool is_carried)
{
    if (!is_carried)
        return modelled;
    return (struct saving){fmax(modelled.likely, fmin(2 * modelled.likely, 0.88)), modelled.low,
                           fmax(modelled.high, fmin(2 * modelled.high, 0.97))};
}

/* An atomic operation is slow even where no other thread wants its line. Those within a library's
 * functions, as of the lock in rand(), are not the program's to change. */
static struct saving without_atomics(const struct finding_draft *draft)
{
    const struct assessment *assessment = draft->assessment;
    if (!has_atomic_instruction(draft->attribution->code, hottest_location(draft)))
        return (struct saving){0};
    double atomic = PROBE_MEAN(draft->hotspot, atomic_cycles) /
                    fmax(PROBE_MEAN(draft->hotspot, compute_cycles), 1);
    return saving_scale((struct saving){0.92, 0, 1},
                        assessment->user[CAUSE_SHARING] < NOTABLE
                            ? fmin(atomic, 1) * assessment->shares[CAUSE_COMPUTE]
                            : 0);
}

static const struct candidate *choose(const struct candidate *candidates, size_t count,
                                      double running)
{
    double most = 0;
    for (unsigned pass = 0; pass < 2; pass++) {
        for (const struct candidate *candidate = candidates; candidate < candidates + count;
             candidate++) {
            double saves = running * candidate->saves.likely;
            if (!candidate->applies ||
                saves < (candidate->least > 0 ? candidate->least : WORTH_AN_EDIT))
                continue;
            if (pass && saves >= NEARLY_AS_GOOD * most)
                return candidate;
            most = fmax(most, saves);
        }
    }
    return NULL;
}

static bool copies_records(const struct case_notes *notes)
{
    const struct habit_group *habit = notes->hotspot->habit;
    return habit && habit->habit == HABIT_BLOCK_COPY && notes->layout.copied_bytes &&
           notes->layout.used_bytes;
}

/* A copy's time, its page faults included, goes by the bytes that it moves. The model, which times
 * the same instructions on less data, sees only a part of that. */
static struct saving by_splitting(const struct case_notes *notes, struct saving modelled)
{
    double spared =
        copies_records(notes) ? (double)notes->layout.copied_bytes / notes->layout.size : 0;
    return spared > modelled.likely ? (struct saving){spared, spared / 2, (1 + spared) / 2}
                                    : modelled;
}

/* Where the kernel could not be sampled, its count of faults tells whether they took its time. */
static double faulting_ns(const struct hotspot *hotspot)
{
    bool is_counted =
        hotspot->kernel_is_inferred && hotspot->kernel_use.faults > hotspot->kernel_use.transfers &&
        hotspot->kernel_use.faults * SLOWEST_FAULT_NS > hotspot->kernel_use.time_ns / 2;
    return is_counted ? hotspot->kernel_ns : hotspot->fault_ns;
}

/* The same edit spares the code that fills the data most of its page faults. */
static void add_fewer_faults(struct finding_draft *draft, const struct case_notes *notes)
{
    static const struct saving of_faults = {0.65, 0.2, 0.9};
    double resident = (double)run_at(draft->store, notes->walk.run)->peak_memory_bytes,
           bytes = (double)notes->walk.working_set, most_ns = 0;
    struct saving *saves = &draft->finding->saves;
    const struct hotspot *filler = NULL;
    vector_for_each (hotspot, &draft->attribution->hotspots) {
        if (faulting_ns(hotspot) > most_ns &&
            (hotspot != draft->hotspot || !copies_records(notes))) {
            filler = hotspot;
            most_ns = faulting_ns(hotspot);
        }
    }
    if (!(resident > 0) || !filler)
        return;
    /* Faults beyond one for each page of this data are some other memory's. */
    double own_ns =
        fmin(most_ns * fmin(bytes / resident, 1), bytes * SLOWEST_FAULT_NS / PAGE_BYTES);
    struct saving more = hotspot_elapsed_saving(draft->attribution, filler,
                                                saving_scale(of_faults, own_ns / filler->cpu_ns),
                                                (struct saving){0});
    *saves = (struct saving){fmin(saves->likely + more.likely, 1), saves->low + more.low,
                             fmin(saves->high + more.high, 1)};
}

enum cause prescribe_for_machine(struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    const struct saving *savings = draft->assessment->savings;
    struct case_notes notes = {.store = draft->store,
                               .hotspot = hotspot,
                               .language = language_of_file(draft->finding->file)};
    hotspot_layout(draft->store, hotspot, &notes.layout);
    notes.walk = memory_walk_find(draft->store, hotspot, &notes.layout);
    bool all_fit, narrows = narrows_integers(hotspot, &all_fit);
    /* A record that is copied whole gains from a split, however small its integers are. */
    bool splits = copies_records(&notes) || !narrows;
    bool is_dispatch = dispatches(draft);
    bool has_fixed_divisor = SHARE_WITH(hotspot, REMEDY_DIVISIONS, has_fixed_divisor) > 0.5;
    /* A compiler may split a sum of integers among lanes by itself. */
    bool reduces_integers = PROBE_MEAN(hotspot, flops) < 1 &&
                            savings[REMEDY_VECTORS].likely >= savings[REMEDY_CHAINS].likely;

    bool is_recurrence = SHARE_WITH(hotspot, REMEDY_CHAINS, chain_is_recurrence) > 0.5;

    bool is_paced_by_divisions =
        2 * PROBE_MEAN(hotspot, division_cycles) > PROBE_MEAN(hotspot, compute_cycles) &&
        savings[REMEDY_DIVISIONS].likely >= WORTH_AN_EDIT;
    site_id division = SITE_OF(draft, REMEDY_DIVISIONS, division);
    struct source_signs remainder =
        source_signs_at(draft->attribution->code, site_at(draft->store, division));

    site_id access = blamed_site(draft, CAUSE_MEMORY);
    const double *user = draft->assessment->user;
    /* With a branch, the core already fetches the middle of the half that it guesses. */
    bool searches_blindly =
        access && user[CAUSE_BRANCHES] < NOTABLE / 2 &&
        source_signs_at(draft->attribution->code, site_at(draft->store, access)).reads_middle;

#define TIMED(remedy, location) savings[remedy], SITE_OF(draft, remedy, location)
    /* From the most particular to the most general. */
    const struct candidate candidates[] = {
        {true, CURE_PAD_SHARED, CAUSE_SHARING, draft->assessment->unshared,
         blamed_site(draft, CAUSE_SHARING), .advise = advise_padding},
        {notes.walk.is_against_order, CURE_REORDER_LOOPS, CAUSE_MEMORY,
         TIMED(REMEDY_REORDERED, access), .advise = advise_swapping},
        {splits && (notes.walk.pattern <= PATTERN_STRIDED || layout_is_wasteful(&notes.layout)),
         CURE_SHRINK_DATA, CAUSE_MEMORY, by_splitting(&notes, savings[REMEDY_SHRUNK]),
         SITE_OF(draft, REMEDY_SHRUNK, access), .advise = advise_splitting},
        {SHARE_WITH(hotspot, REMEDY_REORDERED, walks_list) > 0.5, CURE_CHANGE_CONTAINER,
         CAUSE_MEMORY, TIMED(REMEDY_REORDERED, access),
         .advice = "Keep the items in an array, or lay the nodes out in the order in which they "
                   "are visited."},
        {is_dispatch && !is_interpreter(draft), CURE_GROUP_BY_KIND, CAUSE_BRANCHES,
         TIMED(REMEDY_PREDICTED, branch),
         .advice = "If their order is free, group the items by kind, so that the same target comes "
                   "many times in a row."},
        /* An address that comes from a miss cannot be known sooner. */
        {notes.walk.pattern != PATTERN_DEPENDENT, CURE_PREFETCH, CAUSE_MEMORY,
         TIMED(REMEDY_PREFETCHED, access), .advise = advise_prefetching,
         .least = savings[REMEDY_PREDICTED].likely > 0 ? 0 : WORTH_PREFETCHING},
        /* Two misses then overlap, at the cost of a third that is not needed. */
        {searches_blindly, CURE_PREFETCH, CAUSE_MEMORY,
         saving_scale((struct saving){0.4, 0.1, 0.6}, draft->assessment->shares[CAUSE_MEMORY]),
         access, .advice = "Before each comparison, prefetch the middles of both halves."},
        {!is_dispatch, CURE_REMOVE_BRANCH, CAUSE_BRANCHES, TIMED(REMEDY_PREDICTED, branch),
         .advice = "Replace the branch with arithmetic, a table or a conditional move, or order "
                   "the data so that it goes one way for long runs."},
        {has_fixed_divisor && remainder.reduces_sum, CURE_AVOID_DIVISION, CAUSE_COMPUTE,
         by_subtracting(savings[REMEDY_DIVISIONS], remainder.carries_remainder), division,
         .advice = "This is the remainder of a sum: subtract the divisor when the sum reaches it, "
                   "take the remainder once for many terms, or use a power of two and a mask."},
        {has_fixed_divisor, CURE_AVOID_DIVISION, CAUSE_COMPUTE, TIMED(REMEDY_DIVISIONS, division),
         .advice = "The same divisor comes again and again: multiply by a reciprocal that is "
                   "worked out once, "
                   "or make it a constant or a power of two."},
        {narrows && all_fit, CURE_SHRINK_DATA, CAUSE_MEMORY, TIMED(REMEDY_SHRUNK, access),
         .advise = advise_narrowing, .least = WORTH_NEW_TYPES},
        /* Integers that are divided by ever new numbers, as to find factors, have no such ways. */
        {!has_fixed_divisor && PROBE_MEAN(hotspot, flops) >= 1 &&
             savings[REMEDY_VECTORS].likely < savings[REMEDY_DIVISIONS].likely,
         CURE_AVOID_DIVISION, CAUSE_COMPUTE, TIMED(REMEDY_DIVISIONS, division),
         .advice = "Divide and take roots less often: combine divisions, reuse a reciprocal, or "
                   "compare squares."},
        {!reduces_integers && !is_paced_by_divisions &&
             (!is_recurrence || has_several_chains(draft, SITE_OF(draft, REMEDY_CHAINS, chain))),
         CURE_BREAK_CHAIN, CAUSE_COMPUTE, TIMED(REMEDY_CHAINS, chain),
         .least = is_recurrence                             ? WORTH_INTERLEAVING
                  : draft->assessment->cause == CAUSE_MIXED ? WORTH_AMONG_CAUSES
                                                            : 0,
         .advice = is_recurrence ? "If the turns of the loop around this one are independent, work "
                                   "on four of them at once."
                                 : "Keep four partial results, such as sums or tables, in place of "
                                   "one, and combine them at the end."},
        {true, CURE_BATCH_CALLS, CAUSE_COMPUTE, without_atomics(draft), 0,
         .advice = "If these atomic operations count, add up in a local variable, and add that to "
                   "the shared one now and then.",
         .least = WORTH_ADDING_UP},
        {true, CURE_VECTORISE, CAUSE_COMPUTE, savings[REMEDY_VECTORS], .advise = advise_vectors},
        {true, CURE_HUGE_PAGES, CAUSE_MEMORY, TIMED(REMEDY_HUGE_PAGES, access),
         .advice = "Put the data in huge pages: align it to 2 MiB and call madvise with "
                   "MADV_HUGEPAGE before filling it.",
         .least = WORTH_ONE_CALL},
    };
#undef TIMED
    const struct candidate *best =
        choose(candidates, LENGTH(candidates), hotspot->cpu_effect_ns / hotspot_effect(hotspot));
    if (best)
        prescribe(draft, (struct prescription){best->cure, best->site, .of_cpu = best->saves,
                                               .advice = best->advice ? xstrdup(best->advice)
                                                                      : best->advise(&notes)});
    if (best && (best->cure == CURE_HUGE_PAGES || best->cure == CURE_SHRINK_DATA))
        add_fewer_faults(draft, &notes);
    vector_free(&notes.layout.fields);
    return best ? best->cause : CAUSE_UNKNOWN;
}
