#include "analysis/causes/threads/service.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "query/own_code.h"
#include "query/sums/recent.h"

#include <math.h>

enum {
    BINS = 1024,
    FEW_SAMPLES = 100,
};

#define SHORTEST_BIN (4.0 * MILLISECOND)
/* Shares of the elapsed time. Timers and housekeeping take less than the first two. */
#define HOUSEKEEPING 0.01
#define BRIEF_HOUSEKEEPING 0.03
#define MOST_STARTING 0.4
#define WORTH_A_ROW 0.02
/* Of the busy time. */
#define WORTH_NAMING 0.08

/* How busy one run was, through time. */
struct busy_bins {
    double bin_ns, busy_ns[BINS];
    uint64_t first_ns, last_ns; /* of its waits for work; around them it starts and ends */
};

struct service_load {
    double busy_ns; /* in which some thread was */
    bool is_idle;
};

static void add_to_bins(struct busy_bins *bins, double start_ns, double length_ns)
{
    for (size_t bin = (size_t)fmin(start_ns / bins->bin_ns, BINS - 1); length_ns > 0; bin++) {
        double part = bin == BINS - 1
                          ? length_ns
                          : fmin(length_ns, (double)(bin + 1) * bins->bin_ns - start_ns);
        bins->busy_ns[bin] += part;
        start_ns += part;
        length_ns -= part;
    }
}

static struct busy_bins *bins_of(struct map *runs, const struct store *store, thread_id thread)
{
    run_id run = thread_run(store, thread);
    struct map_entry *entry = map_insert(runs, run);
    if (!entry->pointer) {
        struct busy_bins *bins = entry->pointer = xcalloc(1, sizeof *bins);
        bins->bin_ns = fmax((double)run_at(store, run)->wall_ns / BINS, SHORTEST_BIN);
        bins->first_ns = UINT64_MAX;
    }
    return entry->pointer;
}

static bool is_for_work(const struct idleness *idleness, struct recent_samples *recent,
                        const struct sample *wait)
{
    uint32_t *known = recent_value(recent, wait);
    *known = *known ?: 1U + wait_is_for_work(idleness, wait);
    return *known > 1;
}

static struct service_load measure_load(const struct attribution *attribution)
{
    const struct store *store = attribution->store;
    const struct idleness *idleness = attribution->idleness;
    AUTO(map_free) struct map runs = {0};
    struct recent_samples recent = {0};
    table_for_each (sample, sample, store) {
        if (!measure_at(store, sample->measure)->wait || !idleness->homes[sample->thread].serves ||
            !is_for_work(idleness, &recent, sample))
            continue;
        struct busy_bins *bins = bins_of(&runs, store, sample->thread);
        bins->first_ns = LESSER(bins->first_ns, sample->time_ns);
        bins->last_ns = GREATER(bins->last_ns, sample->time_ns + sample->weight);
    }
    double work_ns = 0, samples = 0, serving_ns = 0, wall_ns = 0;
    table_for_each (sample, sample, store) {
        const struct measure *measure = measure_at(store, sample->measure);
        double weight = (double)query_kept_weight(attribution->query, sample);
        if (measure->wait ? measure->wait == WAIT_UNKNOWN || is_for_work(idleness, &recent, sample)
                          : measure->metric != attribution->timeline->cpu)
            continue;
        struct busy_bins *bins = bins_of(&runs, store, sample->thread);
        /* Time that was counted, not sampled, lies anywhere in the run. */
        for (size_t bin = 0; !sample->count && !measure->wait && bin < BINS && weight > 0; bin++) {
            double part = fmin(weight, fmax(bins->bin_ns - bins->busy_ns[bin], 0));
            bins->busy_ns[bin] += part;
            weight -= part;
        }
        add_to_bins(bins, (double)sample->time_ns, weight);
        if (measure->wait != WAIT_RUNNABLE && weight > 0 && sample->time_ns >= bins->first_ns &&
            sample->time_ns < bins->last_ns) {
            work_ns += weight;
            samples += measure->wait ? 0 : sample->count;
        }
    }
    struct service_load load = {0};
    map_for_each (entry, &runs) {
        struct busy_bins *bins = entry->pointer;
        for (size_t bin = 0; bin < BINS; bin++)
            load.busy_ns += fmin(bins->busy_ns[bin], bins->bin_ns);
        serving_ns += (double)(bins->last_ns - LESSER(bins->first_ns, bins->last_ns));
        wall_ns += (double)run_at(store, (run_id)entry->key)->wall_ns;
        free(bins);
    }
    if (query_is_narrowed(attribution->query))
        serving_ns = wall_ns = attribution->effect_ns;
    load.is_idle =
        serving_ns > (1 - MOST_STARTING) * wall_ns &&
        work_ns < (samples < FEW_SAMPLES ? BRIEF_HOUSEKEEPING : HOUSEKEEPING) * serving_ns;
    return load;
}

void service_weigh(struct attribution *attribution)
{
    /* The effects that were gathered are shares of the whole elapsed time. */
    if (attribution->service.elapsed_ns == 0) {
        struct service_load load = measure_load(attribution);
        attribution->service.elapsed_ns = attribution->effect_ns;
        attribution->service.busy_ns = fmin(load.busy_ns, attribution->effect_ns);
        attribution->service.is_idle = load.is_idle;
    }
    double all_ns = attribution->runnable_ns;
    vector_for_each (hotspot, &attribution->hotspots)
        all_ns += hotspot->cpu_ns + hotspot->wait_ns;
    double scale = all_ns > 0 ? attribution->service.busy_ns / all_ns : 0;
    vector_for_each (hotspot, &attribution->hotspots) {
        hotspot->cpu_effect_ns = scale * hotspot->cpu_ns;
        memset(hotspot->wait_effect_ns, 0, sizeof hotspot->wait_effect_ns);
        vector_for_each (wait, &hotspot->waits)
            hotspot->wait_effect_ns[cause_of_wait(*wait)] +=
                (*wait)->idle ? 0 : scale * (*wait)->wait_ns;
    }
    attribution->runnable_effect_ns = scale * attribution->runnable_ns;
    attribution->effect_ns = fmax(attribution->service.busy_ns, 1);
}

bool describe_own_lock(struct finding_draft *draft)
{
    const struct store *store = draft->store;
    vector_for_each (item, &draft->hotspot->waits) {
        const struct wait_group *wait = *item;
        if (!wait->is_lock || wait->kind == WAIT_LOCK)
            continue;
        add_evidence(
            draft, BASIS_MEASURED, "It waits for %s, in %s; its name says that this is for a lock",
            number_time(wait->wait_ns).text, number_of(wait->threads, "thread", "threads").text);
        const struct wait_part *chief = wait->parts.items;
        bool has_caller =
            function_at(store, chief->function)->kind == FUNCTION_NAMED && chief->function;
        if (has_caller)
            add_evidence(draft, BASIS_MEASURED, "%.0f%% of that is under %s",
                         100 * chief->wait_ns / wait->wait_ns,
                         function_name(store, chief->function));
        char *verdict =
            has_caller && 2 * chief->wait_ns > wait->wait_ns
                ? xformat("waits for a lock, chiefly for %s", function_name(store, chief->function))
                : xstrdup("waits for a lock");
        /* Spread over twice as much, about half of the requests meet another. */
        prescribe(
            draft,
            (struct prescription){
                CURE_SHORTEN_LOCK, wait->call.site, .of_wait = {0.5, 0.25, 1}, .verdict = verdict,
                .advice = xstrdup(
                    "Requests want the same thing at once: spread them over more rows or keys, or "
                    "have each hold its lock for less time.")});
        return true;
    }
    return false;
}

/* Where the threads that did the work wait for more; or, if none did any, the longest wait. */
static const struct wait_group *chief_idle_wait(const struct attribution *attribution)
{
    const struct store *store = attribution->store;
    function_id busiest = 0;
    uint64_t most = 0;
    for (thread_id id = 1; id < thread_end(store); id++) {
        const struct thread_home *home = &attribution->idleness->homes[id];
        if (home->serves && query_keeps_thread(attribution->query, id) &&
            (!busiest || thread_at(store, id)->running_ns > most + MILLISECOND)) {
            busiest = site_at(store, home->site->call.site)->function;
            most = thread_at(store, id)->running_ns;
        }
    }
    const struct wait_group *chief = NULL;
    vector_for_each (wait, attribution->waits)
        if (wait->for_work && (!chief || (wait->function == busiest && chief->function != busiest)))
            chief = wait;
    return chief;
}

static struct finding find_idle(struct attribution *attribution, const struct wait_group *wait,
                                double share)
{
    const struct store *store = attribution->store;
    const struct site *site = site_at(store, wait->call.site);
    struct finding finding = {.name = function_name(store, wait->function),
                              .function = wait->function,
                              .file = text_at(store, site->file),
                              .line = site->line,
                              .cause = CAUSE_IDLE,
                              .time_ns = (uint64_t)(share * attribution->service.elapsed_ns),
                              .share = share,
                              .verdict = xstrdup("is idle: it waits for work")};
    struct finding_draft draft = {attribution, store, .finding = &finding};
    add_evidence(&draft, BASIS_MEASURED, "No thread had anything to do for %s of the %s",
                 number_time((double)finding.time_ns).text,
                 number_time(attribution->service.elapsed_ns).text);
    return finding;
}

/* The largest that says something of the program: one with a cause, unless that is far smaller. */
static const struct finding *chief_finding(const struct explanation *explanation)
{
    const struct finding *chief = NULL;
    double most = 0, own = 1 - explanation->breakdown[CAUSE_RUNNABLE].share;
    vector_for_each (finding, &explanation->findings) {
        double weight = finding->share / (finding->cause == CAUSE_UNKNOWN ? 1.5 : 1);
        if (finding->cause != CAUSE_RUNNABLE && *finding->name != '[' &&
            finding->share >= WORTH_NAMING * own && weight > most) {
            chief = finding;
            most = weight;
        }
    }
    return chief;
}

static char *busy_verdict(const struct explanation *explanation, double idle)
{
    const struct finding *chief = chief_finding(explanation);
    AUTO_FREE char *sentence = chief ? finding_sentence(chief) : NULL;
    struct buffer text = {0};
    if (!chief)
        buffer_printf(&text, "No function stands out in its busy time.");
    else if (chief->cause == CAUSE_UNKNOWN)
        buffer_printf(&text, "%s has %.0f%% of the busy time.", chief->subject ?: chief->name,
                      100 * chief->share);
    else
        buffer_printf(&text, "%s", sentence);
    if (idle >= WORTH_NAMING)
        buffer_printf(&text, " It was busy for %.0f%% of the run.", 100 * (1 - idle));
    return opening_sentence(buffer_take_text(&text));
}

/* A server cannot choose how much its clients ask for at a time. */
static void advise_pipelining(const struct store *store, struct finding *finding)
{
    static const char *const transfers[] = {"read",    "readv",   "recv",   "recvfrom",
                                            "recvmsg", "write",   "writev", "send",
                                            "sendto",  "sendmsg", NULL};
    bool has_clients = false;
    table_for_each (process, process, store)
        has_clients |= process->socket_role == SOCKET_ROLE_SERVER;
    if (!has_clients || finding->cure != CURE_BATCH_CALLS ||
        !name_has_word(finding->verdict, transfers))
        return;
    AUTO_FREE char *advice = finding->advice;
    finding->advice = xformat(
        "%s If the calls are for small requests, have clients send several at once.", advice);
}

void service_conclude(struct attribution *attribution, struct explanation *explanation)
{
    double idle = 1 - attribution->service.busy_ns / attribution->service.elapsed_ns;
    const struct wait_group *wait = chief_idle_wait(attribution);
    bool is_idle = attribution->service.is_idle && wait;
    if (is_idle) {
        struct explanation busy = *explanation;
        *explanation = (struct explanation){0};
        explanation_free(&busy);
        explanation->breakdown[CAUSE_UNKNOWN].share = 1;
    }
    explanation->elapsed_ns = (uint64_t)attribution->service.elapsed_ns;
    vector_for_each (finding, &explanation->findings) {
        finding->is_of_busy_time = true;
        advise_pipelining(attribution->store, finding);
    }
    explanation->service_verdict =
        is_idle ? xformat("It is idle: it waits for work for %.0f%% of the time. Record it under "
                          "load to see what takes time.",
                          100 * idle)
                : busy_verdict(explanation, idle);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        explanation->breakdown[cause].share *= 1 - idle;
    explanation->breakdown[CAUSE_IDLE].share = idle;
    if (wait && idle >= WORTH_A_ROW)
        vector_push(&explanation->findings, find_idle(attribution, wait, idle));
}
