#include "analysis/causes/explain.h"

#include "analysis/causes/evidence/allocations.h"
#include "analysis/causes/evidence/throughput.h"
#include "analysis/causes/machine/long_tail.h"
#include "analysis/causes/machine/prescriptions.h"
#include "analysis/causes/scripts/describe_script.h"
#include "analysis/causes/software/describe.h"
#include "analysis/causes/threads/elapsed_saving.h"
#include "analysis/causes/threads/prescriptions.h"
#include "analysis/causes/threads/service.h"
#include "analysis/causes/words/notes.h"
#include "analysis/causes/words/shares.h"
#include "base/string_map.h"
#include "query/own_code.h"

#include <math.h>

/* Shares of the elapsed time. */
#define WORTH_A_FINDING 0.02
#define WORTH_A_VERDICT 0.15
#define WORTH_DIVIDING 0.1
#define WORTH_JOINING 0.005
/* Shares of a finding's. */
#define WORTH_EVIDENCE 0.2
#define NEARLY_ALL 0.8

/* The function of the program's own whose source has the hot loop, which may have been inlined. */
static function_id choose_function(struct attribution *attribution, const struct hotspot *hotspot)
{
    const struct store *store = attribution->store;
    AUTO(map_free) struct map weights = {0};
    map_for_each (entry, &hotspot->locations)
        for (site_id id = location_at(store, (location_id)entry->key)->site; id;
             id = site_at(store, id)->inlined_at)
            map_insert(&weights, site_at(store, id)->function)->value += entry->value;
    location_id hottest = (location_id)heaviest_key(&hotspot->locations);
    site_id innermost = location_at(store, hottest)->site;
    loop_id loop = site_at(store, innermost)->inlined_at ? loop_at(attribution->code, hottest) : 0;
    const char *written_in = loop ? loop_get(attribution->code, loop)->written_in : NULL;
    bool holds_loop = false;
    for (site_id id = innermost; written_in && id; id = site_at(store, id)->inlined_at) {
        const struct site *site = site_at(store, id);
        holds_loop |= !strcmp(function_name(store, site->function), written_in);
        if (holds_loop && site_is_programs(store, site) &&
            (double)map_value(&weights, site->function) >=
                NEARLY_ALL * (double)map_value(&weights, hotspot->function))
            return site->function;
    }
    return hotspot->function;
}

static void describe_time(struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    const struct assessment *assessment = draft->assessment;
    if (hotspot->cpu_effect_ns < WORTH_EVIDENCE * hotspot_effect(hotspot))
        return;
    function_id callee = (function_id)heaviest_key(&hotspot->callees);
    double called = (double)map_value(&hotspot->callees, callee) / hotspot->cpu_ns;
    AUTO_FREE char *name = name_as_called(function_name(draft->store, callee));
    if (called >= WORTH_EVIDENCE && !hotspot->habit)
        add_evidence(draft, BASIS_MEASURED, "%.0f%% of its %s of CPU time is in its calls of %s",
                     100 * called, number_time(hotspot->cpu_ns).text, name);
    if (assessment->shares[CAUSE_KERNEL] > NEARLY_ALL || assessment->user[CAUSE_UNKNOWN] == 1)
        return;
    AUTO_FREE char *list = list_intervals(assessment->shares, assessment->low, assessment->high);
    add_evidence(draft, assessment->basis, "Its time divides into %s", list);
    if (assessment->ipc > 0)
        add_evidence(draft, draft->finding->ipc_basis, "It runs %.2g instructions a cycle",
                     assessment->ipc);
}

static bool has_hidden_waits(const struct store *store)
{
    table_for_each (measure, measure, store)
        if (measure->wait == WAIT_UNKNOWN && measure->object)
            return true;
    return false;
}

static void describe_unknown(struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    const char *reason = why_not_probed(draft->store);
    if (hotspot->wait_effect_ns[CAUSE_UNKNOWN] > hotspot->cpu_effect_ns)
        add_evidence(draft, BASIS_MEASURED, "Threads were blocked for %s, in waits %s",
                     number_time(hotspot->wait_ns).text,
                     has_hidden_waits(draft->store) ? "that dwell could not look into"
                                                    : "too short to be looked at");
    else if (reason)
        add_evidence(draft, BASIS_MEASURED, "It took %s of CPU time, but %s",
                     number_time(hotspot->cpu_ns).text, reason);
    else if (draft->assessment->ipc > 0 &&
             PROBE_MEAN(hotspot, unknown_cycles) < PROBE_MEAN(hotspot, compute_cycles))
        add_evidence(draft, BASIS_ESTIMATED,
                     "It runs far more slowly than the model of the machine can account for");
    else if (draft->assessment->probes >= FEWEST_PROBES)
        add_evidence(
            draft, BASIS_SIMULATED,
            "Emulation could not follow its branches or addresses, as when its data has changed "
            "since the sample; or it uses scatters, whose cost varies among processors");
    else
        add_evidence(
            draft, BASIS_MEASURED,
            "It took %s of CPU time, of which too little was emulated; a longer run may tell",
            number_time(hotspot->cpu_ns).text);
    conclude(draft, 0, xstrdup("takes its time for a reason that is not known"), NULL);
}

static void describe_cause(struct finding_draft *draft, enum cause cause)
{
    static void (*const describers[CAUSE_COUNT])(struct finding_draft *) = {
        [CAUSE_COMPUTE] = describe_compute,   [CAUSE_MEMORY] = describe_memory,
        [CAUSE_BRANCHES] = describe_branches, [CAUSE_SHARING] = describe_sharing,
        [CAUSE_KERNEL] = describe_kernel,     [CAUSE_UNKNOWN] = describe_unknown};
    if (draft->described & 1u << cause)
        return;
    draft->described |= 1u << cause;
    if (describers[cause])
        describers[cause](draft);
    else if (cause != CAUSE_LOCKS || !describe_own_lock(draft))
        describe_wait(draft, cause);
}

static void describe_mixed(struct finding_draft *draft)
{
    const double *shares = draft->assessment->shares;
    enum cause ranked[CAUSE_COUNT];
    rank_causes(shares, ranked);
    AUTO_FREE char *list = list_shares(shares);
    conclude(draft, 0, xformat("has no single cause: %s", list), NULL);
    for (size_t i = 0; i < CAUSE_COUNT; i++)
        if (ranked[i] != CAUSE_COMPUTE && shares[ranked[i]] >= WORTH_EVIDENCE)
            describe_cause(draft, ranked[i]);
}

static void describe_causes(struct finding_draft *draft)
{
    describe_time(draft);
    describe_contention(draft);
    /* The cache line of a contended lock is shared too, but no padding helps that. */
    enum cause cured = draft->finding->cure ? CAUSE_UNKNOWN : prescribe_for_machine(draft);
    if (cured != CAUSE_UNKNOWN)
        describe_cause(draft, cured);
    if (draft->finding->cause == CAUSE_MIXED)
        describe_mixed(draft);
    else
        describe_cause(draft, draft->finding->cause);
    if (!draft->finding->cure &&
        draft->hotspot->fault_ns >= WORTH_EVIDENCE * draft->hotspot->cpu_ns)
        describe_cause(draft, CAUSE_KERNEL);
    describe_throughput(draft);
}

static struct finding find(struct attribution *attribution, const struct hotspot *hotspot,
                           const struct assessment *assessment)
{
    const struct store *store = attribution->store;
    const struct site *site = site_at(store, hotspot_site(store, hotspot));
    struct finding finding = {
        .function = choose_function(attribution, hotspot),
        .file = text_at(store, site->file),
        .line = site->line,
        .cause = assessment->cause,
        .time_ns = (uint64_t)(hotspot->cpu_ns + hotspot->wait_ns),
        .share = hotspot_effect(hotspot) / attribution->effect_ns,
        .ipc = assessment->ipc,
        .ipc_basis = assessment->ipc_is_measured ? BASIS_MEASURED : BASIS_ESTIMATED,
    };
    finding.name = function_name(store, finding.function);

    struct finding_draft draft = {attribution, store, hotspot, assessment, .finding = &finding};
    finding.subject = function_in_sentence(store, finding.function, hotspot->stack);
    if (hotspot->is_script)
        describe_script(&draft);
    else if (!habit_settles(hotspot) && finding.cause != CAUSE_LIBRARY)
        describe_causes(&draft);
    if (hotspot->habit)
        describe_habit(&draft);
    /* An interpreter may run only one thread at a time. */
    if (!hotspot->is_script)
        prescribe_for_threads(&draft);
    conclude(&draft, 0, xformat("is %s", cause_phrase(finding.cause)), NULL);
    if (finding.saves.likely > finding.share &&
        attribution->runnable_effect_ns >= WORTH_A_FINDING * attribution->effect_ns)
        add_evidence(&draft, BASIS_ESTIMATED,
                     "The saving can exceed its share: with less to do, the program also waits "
                     "less for a core");
    if (finding.advice)
        finding.gain = fmax(hotspot_most_saving(attribution, hotspot), finding.saves.high);
    return finding;
}

/* The part of the waiting for a core that would not be there without dwell. */
static double part_in_stops(const struct attribution *attribution)
{
    double cpu_ns = 0, ppm = 0, runs = 0;
    vector_for_each (hotspot, &attribution->hotspots)
        cpu_ns += hotspot->cpu_ns;
    for (run_id id = 1; id < run_end(attribution->store); id++)
        if (query_keeps_run(attribution->query, id)) {
            ppm += run_at(attribution->store, id)->stopped_ppm;
            runs++;
        }
    return fmin(cpu_ns * ppm / 1e6 / fmax(runs * attribution->runnable_ns, 1), 1);
}

/* `part` of that waiting is for other reasons than dwell's stops. */
static struct finding find_runnable(struct attribution *attribution, double part)
{
    double share = part * attribution->runnable_effect_ns / attribution->effect_ns;
    struct finding finding = {.name = "[the program]",
                              .file = "",
                              .cause = CAUSE_RUNNABLE,
                              .time_ns = (uint64_t)(part * attribution->runnable_ns),
                              .share = share,
                              .gain = share};
    struct finding_draft draft = {attribution, attribution->store, .finding = &finding};
    if (attribution->idleness->is_service)
        add_evidence(&draft, BASIS_MEASURED,
                     "Its threads were ready to run for %s without getting a core",
                     number_time(attribution->runnable_ns).text);
    else
        add_evidence(&draft, BASIS_MEASURED,
                     "Its threads were ready to run for %s without getting a core; for %s of that "
                     "none of them "
                     "had one",
                     number_time(attribution->runnable_ns).text,
                     number_time(attribution->runnable_effect_ns).text);
    if (part < 1 - WORTH_A_FINDING)
        add_evidence(&draft, BASIS_ESTIMATED,
                     "dwell's own stops caused %.0f%% of that, which is left out here",
                     100 * (1 - part));
    conclude(
        &draft, 0, xstrdup("waits for a core"),
        xstrdup(
            "Run it on a quieter machine, or raise its priority or its container's CPU quota."));
    return finding;
}

/* A function whose loops have different causes is explained loop by loop. */
static void divide_functions(struct attribution *attribution)
{
    vector_for_each (hotspot, &attribution->hotspots)
        if (hotspot->cpu_effect_ns >= WORTH_DIVIDING * attribution->effect_ns && !hotspot->habit &&
            hotspot->probes.count && hotspot->locations.count > 1)
            map_insert(&attribution->divided, hotspot->function);
    if (!attribution->divided.count)
        return;
    attribution_gather(attribution);
    vector_for_each (hotspot, &attribution->hotspots) {
        struct map_entry *causes = map_find(&attribution->divided, hotspot->function);
        enum cause cause =
            causes && hotspot->loop ? hotspot_assess(hotspot, NULL).cause : CAUSE_UNKNOWN;
        if (cause < CAUSE_MIXED &&
            hotspot->cpu_effect_ns >= WORTH_DIVIDING * attribution->effect_ns)
            causes->value |= 1u << cause;
    }
    struct map kept = {0};
    map_for_each (entry, &attribution->divided)
        if (__builtin_popcountll(entry->value) > 1)
            map_insert(&kept, entry->key);
    map_free(&attribution->divided);
    attribution->divided = kept;
    attribution_gather(attribution);
}

/* One line may be in several copies of a loop, instances of a template and inlined calls. It takes
 * one edit, so it is one hotspot. */
static void join_copies(struct attribution *attribution)
{
    const struct store *store = attribution->store;
    AUTO(string_map_free) struct string_map first_at_line = {0};
    vector_for_each (hotspot, &attribution->hotspots) {
        if (hotspot->habit || hotspot->is_script ||
            hotspot->cpu_effect_ns < WORTH_JOINING * attribution->effect_ns)
            continue;
        const struct site *site = site_at(store, hotspot_site(store, hotspot));
        function_id function = choose_function(attribution, hotspot);
        if (!site->line || (site->function != function && !hotspot->loop))
            continue;
        /* A macro may define unlike functions on one line. */
        const char *name = function_name(store, function);
        AUTO_FREE char *place =
            xformat("%u:%u:%.*s", site->file, site->line, (int)strcspn(name, "<(."), name);
        uint64_t own = map_key_pair(hotspot->function, hotspot->loop);
        __auto_type first = string_map_insert(&first_at_line, TEXT_KEY(place));
        if (first->value)
            map_insert(&attribution->joined, own)->value = first->value;
        else
            first->value = own;
    }
    if (attribution->joined.count)
        attribution_gather(attribution);
}

static void add_to_breakdown(struct explanation *explanation, const struct hotspot *hotspot,
                             const struct assessment *assessment, double share)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        bool is_native =
            hotspot->extends_script && cause != CAUSE_KERNEL && assessment->user[cause] > 0;
        struct breakdown_part *part = &explanation->breakdown[is_native ? CAUSE_NATIVE : cause];
        part->share += share * assessment->shares[cause];
        if (is_native || (cause != CAUSE_KERNEL && hotspot->is_script))
            continue;
        enum basis basis = cause == CAUSE_KERNEL && hotspot->kernel_is_inferred    ? BASIS_ESTIMATED
                           : cause != CAUSE_UNKNOWN && assessment->user[cause] > 0 ? BASIS_ESTIMATED
                                                                                   : BASIS_MEASURED;
        part->basis = GREATER(part->basis, basis);
    }
}

static struct assessment assess(const struct hotspot *hotspot)
{
    double user[CAUSE_COUNT] = {0};
    user[hotspot->script_cause] = 1;
    return hotspot_assess(hotspot, hotspot->is_script ? user : NULL);
}

static void add_hotspot(struct explanation *explanation, struct attribution *attribution,
                        struct long_tail *tail, const struct hotspot *hotspot)
{
    double share = hotspot_effect(hotspot) / attribution->effect_ns;
    const double *typical =
        hotspot->is_script ? NULL : long_tail_typical(tail, attribution, hotspot);
    struct assessment own = assess(hotspot);
    habit_explains(hotspot, &own);
    /* A reader who has seen its CPU time must be told that it is off the critical path. */
    bool is_hot = attribution->pace.follows_path &&
                  hotspot->cpu_ns >= WORTH_A_VERDICT * attribution->effect_ns;
    bool has_finding = (share >= WORTH_A_FINDING || is_hot) &&
                       !function_is_marker(attribution->store, hotspot->function, MARKER_UNSAMPLED);
    struct assessment pooled =
        typical && own.shares[CAUSE_UNKNOWN] > 0 ? hotspot_assess(hotspot, typical) : own;
    add_to_breakdown(explanation, hotspot, &pooled, share);
    bool has_own_story = hotspot->habit || own.cause != CAUSE_UNKNOWN ||
                         hotspot->cpu_effect_ns < hotspot_effect(hotspot) / 2;
    if (typical && !(has_finding && has_own_story))
        long_tail_add(tail, hotspot, &pooled, share);
    else if (has_finding)
        vector_push(&explanation->findings, find(attribution, hotspot, &own));
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->saves.likely != b->saves.likely)
        return COMPARE(b->saves.likely, a->saves.likely);
    return a->share != b->share ? COMPARE(b->share, a->share) : strcmp(a->name, b->name);
}

void explain_profile(const struct query *query, struct explanation *explanation)
{
    AUTO(attribution_close) struct attribution attribution;
    attribution_open(&attribution, query);
    attribution_gather(&attribution);
    if (!(attribution.effect_ns > 0) || run_at(query->store, 1)->times_distorted) {
        vector_push(&explanation->notes, xstrdup("There are no sampled times to explain. Record a "
                                                 "run of a second or more with 'dwell record'."));
        return;
    }
    divide_functions(&attribution);
    join_copies(&attribution);
    explanation->elapsed_ns = (uint64_t)attribution.effect_ns;
    explanation->breakdown[CAUSE_RUNNABLE].share =
        attribution.runnable_effect_ns / attribution.effect_ns;
    double in_stops = part_in_stops(&attribution);
    explanation->stopped_share = in_stops * explanation->breakdown[CAUSE_RUNNABLE].share;
    if (explanation->breakdown[CAUSE_RUNNABLE].share - explanation->stopped_share >=
        WORTH_A_FINDING)
        vector_push(&explanation->findings, find_runnable(&attribution, 1 - in_stops));
    AUTO(long_tail_free) struct long_tail tail;
    long_tail_find(&tail, &attribution);
    vector_for_each (hotspot, &attribution.hotspots)
        add_hotspot(explanation, &attribution, &tail, hotspot);
    struct finding many;
    if (long_tail_describe(&tail, &attribution, &many))
        vector_push(&explanation->findings, many);
    vector_sort(&explanation->findings, compare_findings);
    explanation_add_allocations(explanation, query);
    explanation->is_of_selection = query_is_narrowed(query);
    vector_for_each (finding, &explanation->findings)
        finding->is_of_selection = explanation->is_of_selection;
    explanation->pace = pace_describe(&attribution.pace);
    notes_add(&attribution, explanation);
    if (attribution.idleness->is_service)
        service_conclude(&attribution, explanation);
}

char *explanation_verdict(const struct explanation *explanation)
{
    if (explanation->service_verdict)
        return xstrdup(explanation->service_verdict);
    vector_for_each (finding, &explanation->findings) {
        /* A busy machine is no fault of the program's, and the division shows it. */
        if (finding->cause == CAUSE_RUNNABLE)
            continue;
        double own = finding->share / (1 - explanation->breakdown[CAUSE_RUNNABLE].share);
        if (own < WORTH_A_VERDICT)
            continue;
        if (finding->cause == CAUSE_UNKNOWN)
            break;
        /* Time in the kernel without a caller is in the division. */
        if (!strcmp(finding->name, MARKER_KERNEL))
            continue;
        return finding_sentence(finding);
    }
    return NULL;
}

char *explanation_division(const struct explanation *explanation)
{
    double shares[CAUSE_COUNT];
    enum basis basis = BASIS_MEASURED;
    double busy = 1 - explanation->breakdown[CAUSE_IDLE].share;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        shares[cause] = cause == CAUSE_IDLE ? 0 : explanation->breakdown[cause].share / busy;
        basis = shares[cause] >= WORTH_A_WORD ? GREATER(basis, explanation->breakdown[cause].basis)
                                              : basis;
    }
    /* A run that is too short for a sample shows nothing but its waits for a core. */
    if (!explanation->elapsed_ns || !(busy > 0) || shares[CAUSE_UNKNOWN] > NEARLY_ALL ||
        shares[CAUSE_RUNNABLE] > 1 - WORTH_JOINING)
        return NULL;
    AUTO_FREE char *list = list_shares(shares);
    bool blames_stops =
        shares[CAUSE_RUNNABLE] >= WORTH_A_WORD &&
        2 * explanation->stopped_share > explanation->breakdown[CAUSE_RUNNABLE].share;
    return xformat("%s: %s (%s).%s",
                   explanation->service_verdict   ? "Its busy time"
                   : explanation->is_of_selection ? "The selection"
                                                  : "The whole run",
                   list, basis_name(basis),
                   blames_stops ? " Most of the waiting for a core is in dwell's own stops." : "");
}
