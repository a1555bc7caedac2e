#include "analysis/causes/threads/prescriptions.h"

#include "analysis/causes/software/libraries.h"
#include "analysis/causes/software/source/turns.h"
#include "analysis/causes/threads/elapsed_saving.h"

#include <math.h>

/* Shares of the elapsed time. */
#define WORTH_SHARING 0.04
#define OF_A_WORKER 0.04
#define BEFORE_DOUBTFUL 0.12
#define WORTH_THREADS 0.4
/* Shares of the hotspot's CPU time. */
#define NOTABLE_PART 0.02
/* A share of what a doubtful cure would save. */
#define BESIDE_DOUBTFUL 0.25
/* The most that one thread has of work that is shared evenly, in times the mean. */
#define NEARLY_EVEN 1.15

/* How the program's threads stood while the hotspot ran. */
struct company {
    thread_id chief;   /* which ran it most */
    size_t runners;    /* threads that ran a notable part of it */
    size_t workers;    /* threads that could have: the busy ones of its process, or the ranks */
    double beside;     /* the part of the chief's time in it while others worked too */
    bool is_even;      /* all do as much of it, in turns too brief to tell when */
    bool is_serial;    /* it runs between OpenMP regions */
    bool has_barriers; /* threads wait for the chief in OpenMP or MPI */
    const struct graph_wait *wait; /* the longest wait for the chief */
};

static struct company find_company(const struct edit *edit)
{
    const struct schedule *schedule = edit->schedule;
    const struct store *store = schedule->store;
    AUTO_FREE double *running_ns = xcalloc(thread_end(store), sizeof *running_ns);
    AUTO_FREE double *beside_ns = xcalloc(thread_end(store), sizeof *beside_ns);
    struct company company = {0};
    double interleaved_ns = 0, in_region_ns = 0;
    for (size_t at = 1; at < schedule->segments.count; at++) {
        const struct segment *segment = &schedule->segments.items[at];
        running_ns[segment->thread] += edit->cuts[at].running_ns;
        interleaved_ns += segment->is_interleaved ? edit->cuts[at].running_ns : 0;
        if (segment->first_sample < segment->end_sample &&
            schedule->graph->in_region
                [schedule->samples.items[(segment->first_sample + segment->end_sample) / 2].stack])
            in_region_ns += edit->cuts[at].running_ns;
        beside_ns[segment->thread] +=
            edit->cuts[at].running_ns * fmin(fmax(segment->working - 1, 0), 1);
        if (running_ns[segment->thread] > running_ns[company.chief])
            company.chief = segment->thread;
    }
    if (!company.chief)
        return company;
    company.beside = beside_ns[company.chief] / running_ns[company.chief];
    uint32_t job = schedule->graph->threads[company.chief].job;
    double elapsed_ns = (double)schedule->graph->jobs.items[job].elapsed_ns;
    vector_for_each (id, &schedule->jobs[job].threads) {
        const struct thread *thread = thread_at(store, *id);
        bool is_of_team = thread->process == thread_at(store, company.chief)->process;
        vector_for_each (wait, &schedule->graph->threads[*id].waits) {
            if (wait->edge.waker != company.chief || wait->edge.kind == EDGE_POLLING ||
                (wait->edge.kind != EDGE_MPI && wait->edge.kind != EDGE_OPENMP))
                continue;
            is_of_team = company.has_barriers = true;
            if (!company.wait || wait->waited_ns > company.wait->waited_ns)
                company.wait = wait;
        }
        company.runners += running_ns[*id] > NOTABLE_PART * running_ns[company.chief];
        company.workers += is_of_team && (double)thread->running_ns > OF_A_WORKER * elapsed_ns;
    }
    company.is_even =
        2 * interleaved_ns > edit->running_ns && company.runners >= company.workers &&
        running_ns[company.chief] * (double)company.runners < NEARLY_EVEN * edit->running_ns;
    company.is_serial = company.wait && company.wait->edge.kind == EDGE_OPENMP &&
                        company.runners == 1 && 4 * in_region_ns < edit->running_ns;
    return company;
}

static void describe_slack(struct finding_draft *draft)
{
    const struct hotspot *hotspot = draft->hotspot;
    add_evidence(draft, BASIS_ESTIMATED,
                 "Only %.0f%% of its %s of CPU time is on the critical path: other threads set the "
                 "pace meanwhile",
                 100 * hotspot->cpu_effect_ns / hotspot->cpu_ns, number_time(hotspot->cpu_ns).text);
}

/* Idle threads are measured, whereas emulation cannot tell whether arithmetic or branches may be
 * rearranged, and a cure that may save nothing depends on what the program needs. */
static void go_before_doubtful(struct finding *finding, struct saving saves)
{
    bool rearranges = finding->cure == CURE_BREAK_CHAIN || finding->cure == CURE_VECTORISE ||
                      finding->cure == CURE_AVOID_DIVISION || finding->cure == CURE_REMOVE_BRANCH ||
                      finding->cure == CURE_GROUP_BY_KIND;
    if ((rearranges || finding->saves.low == 0) &&
        saves.likely > fmin(BESIDE_DOUBTFUL * finding->saves.likely, BEFORE_DOUBTFUL))
        finding->cure = CURE_NONE;
}

/* The share of the elapsed time that goes to sleeping on locks and waking from them. What of that
 * is off the critical path still takes a core, which could share the work. */
static double share_in_futexes(const struct attribution *attribution, size_t workers)
{
    double ns = 0;
    vector_for_each (hotspot, &attribution->hotspots) {
        double on_path = hotspot->cpu_effect_ns / fmax(hotspot->cpu_ns, 1);
        map_for_each (entry, &hotspot->kernel_callees)
            if (name_takes_lock(function_name(attribution->store, (function_id)entry->key)))
                ns += (double)entry->value * (on_path + (1 - on_path) / (double)workers);
    }
    return ns / (attribution->effect_ns - attribution->runnable_effect_ns);
}

static void offer_unlocking(struct finding_draft *draft, size_t workers, double idle_ns,
                            struct saving saves)
{
    /* A lock that is held briefly is seldom slept on. */
    double futexes = share_in_futexes(draft->attribution, workers);
    saves.likely = fmin(saves.likely + futexes, 1);
    saves.high = fmin(saves.high + 2 * futexes, 1);
    add_evidence(draft, BASIS_ESTIMATED,
                 "It runs under a lock that other threads wait for. Outside it, they could do %s "
                 "of this work meanwhile",
                 number_time(idle_ns).text);
    go_before_doubtful(draft->finding, saves);
    prescribe(draft, (struct prescription){
                         .cure = CURE_SHORTEN_LOCK,
                         .saves = saves,
                         .verdict = xstrdup("runs under a lock that other threads wait for"),
                         .advice = xstrdup("Do this work before taking the lock or after releasing "
                                           "it, or split the lock.")});
}

/* False if it is too little to speak of. */
static bool predict_sharing(struct attribution *attribution, size_t workers, bool under_lock,
                            double *idle_ns, struct saving *saves)
{
    AUTO(edit_close) struct edit spread;
    edit_spread(&spread, &attribution->edit, (double)workers, under_lock);
    *idle_ns = spread.running_ns;
    if (spread.running_ns < WORTH_SHARING * attribution->effect_ns)
        return false;
    /* Threads that share work lose some of the gain to memory and to dividing it. */
    *saves = edit_elapsed_saving(attribution, &spread, (struct saving){0.97, 0.4, 1},
                                 (struct saving){0});
    return saves->likely >= WORTH_SHARING;
}

static void offer_sharing(struct finding_draft *draft, const struct company *company,
                          double idle_ns, struct saving saves)
{
    const struct store *store = draft->store;
    bool is_uneven = !company->is_serial && company->beside > NOTABLE_PART &&
                     (company->runners > 1 || company->has_barriers);
    go_before_doubtful(draft->finding, saves);
    /* More threads are the last resort, since any other cure also saves CPU time. */
    if (!is_uneven && draft->finding->cure && saves.likely < 2 * draft->finding->saves.likely)
        return;
    bool has_ranks = company->wait && company->wait->edge.kind == EDGE_MPI;
    AUTO_FREE char *name = pace_name_thread(store, company->chief,
                                            company->wait ? company->wait->thread : company->chief);
    add_evidence(
        draft, BASIS_ESTIMATED,
        "It runs chiefly in %s. Shared evenly among the program's %zu %s, it would take %s "
        "less",
        name, company->workers, has_ranks ? "ranks" : "busy threads", number_time(idle_ns).text);
    if (company->wait)
        add_evidence(draft, BASIS_MEASURED, "The others wait for that in %s",
                     spinning_call(store, company->wait->stack));
    const char *advice = !is_uneven  ? "Share this work among the threads that are idle meanwhile."
                         : has_ranks ? "Give each rank the same amount of this work."
                         : company->has_barriers
                             ? "Share this work evenly, as with schedule(dynamic)."
                             : "Cut this work into smaller tasks, and let each thread take the "
                               "next when it is free.";
    prescribe(draft,
              (struct prescription){
                  .cure = is_uneven ? CURE_BALANCE : CURE_PARALLELISE,
                  .saves = saves,
                  .verdict = is_uneven ? xformat("is shared unevenly: the others wait for %s", name)
                                       : xstrdup("runs in one thread while the others wait"),
                  .advice = xstrdup(advice)});
}

/* Whether the program enters the hotspot's function once, as far as its code shows. */
static bool is_called_once(const struct finding_draft *draft)
{
    const struct store *store = draft->store;
    bool is_caller = false;
    for (stack_id id = draft->hotspot->stack; id; id = stack_at(store, id)->caller) {
        location_id location = stack_at(store, id)->location;
        if (is_caller && loop_at(draft->attribution->code, location))
            return false;
        is_caller |= location_outer_function(store, location) == draft->hotspot->function;
    }
    return is_caller;
}

/* For a program of one thread, whose time is in one nest of loops that no other edit helps. */
static void offer_threads(struct finding_draft *draft)
{
    const struct store *store = draft->store;
    const double *shares = draft->assessment->shares;
    uint32_t cores = run_at(store, 1)->cores;
    const struct site *site = site_at(store, hotspot_site(store, draft->hotspot));
    AUTO(passage_free) struct passage passage = {0};
    if (draft->finding->cure || draft->hotspot->habit || draft->finding->share < WORTH_THREADS ||
        cores < 2 || shares[CAUSE_COMPUTE] + shares[CAUSE_BRANCHES] < 2.0 / 3 || site->inlined_at ||
        !passage_read(&passage, draft->attribution->code, site) || !passage.loop_count ||
        passage.loop_count == PASSAGE_LOOPS)
        return;
    struct source_loop outermost = passage.loops[passage.loop_count - 1];
    if (!turns_fill_array(&passage, outermost) || !is_called_once(draft))
        return;
    add_evidence(draft, BASIS_MEASURED, "The program has one thread, and may use %u cores", cores);
    prescribe(
        draft,
        (struct prescription){
            CURE_PARALLELISE, .of_cpu = saving_scale((struct saving){0.9, 0.4, 1}, 1 - 1.0 / cores),
            .verdict = xstrdup(
                "computes in one thread, though each turn of its loop seems to need no other"),
            .advice = xformat("Share the turns of the loop at line %u among threads, as with %s.",
                              site->line - (uint32_t)(PASSAGE_MIDDLE - outermost.first),
                              passage.is_rust ? "thread::scope" : "OpenMP")});
}

void prescribe_for_threads(struct finding_draft *draft)
{
    struct attribution *attribution = draft->attribution;
    const struct hotspot *hotspot = draft->hotspot;
    if (thread_end(draft->store) == 2)
        offer_threads(draft);
    if (!attribution_is_replayed(attribution) || !attribution->pace.follows_path ||
        thread_end(draft->store) <= 2)
        return;
    if (hotspot_effect(hotspot) < WORTH_SHARING * attribution->effect_ns &&
        hotspot->cpu_ns > 4 * hotspot->cpu_effect_ns)
        describe_slack(draft);
    if (hotspot->cpu_effect_ns < 2 * WORTH_SHARING * attribution->effect_ns)
        return;
    struct company company = find_company(hotspot_edit(attribution, hotspot));
    if (company.workers < 2)
        return;
    double idle_ns;
    struct saving saves;
    if (predict_sharing(attribution, company.workers, true, &idle_ns, &saves))
        offer_unlocking(draft, company.workers, idle_ns, saves);
    /* A habit of unlike functions is no one piece of work to share out. */
    bool is_one_job = strcmp(draft->finding->name, MANY_FUNCTIONS) != 0;
    if (is_one_job && draft->finding->cause != CAUSE_LOCKS && !company.is_even &&
        predict_sharing(attribution, company.workers, false, &idle_ns, &saves))
        offer_sharing(draft, &company, idle_ns, saves);
}
