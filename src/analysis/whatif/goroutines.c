#include "analysis/whatif/goroutines.h"

#include "analysis/whatif/inference/inference.h"
#include "base/text/lines.h"
#include "store/profile/profile.h"

enum {
    MOST_PROBES = 4096,
    MOST_KINDS = 64,
    MOST_WIDTH = 64,
};

/* Shares of a function's or a kind's samples. Less overlap comes from the moments of change. */
#define NOTABLE_FUNCTION 0.02
#define NOTABLE_OVERLAP 0.15

/* Stacks with the same notable functions are of one kind. */
struct go_survey {
    const struct schedule *schedule;
    struct VECTOR(thread_id) threads;
    uint64_t *functions; /* by stack */
    struct map kinds;    /* by those, counted from 1 */
    double of_kind[MOST_KINDS], together[MOST_KINDS][MOST_KINDS], elapsed[MOST_KINDS];
    double by_width[MOST_GO_FUNCTIONS][MOST_WIDTH];
};

static bool is_goroutine(const struct store *store, stack_id id)
{
    while (stack_at(store, id)->caller)
        id = stack_at(store, id)->caller;
    function_id root = location_outer_function(store, stack_at(store, id)->location);
    return !strcmp(function_name(store, root), "runtime.goexit");
}

static process_id find_process(const struct schedule *schedule)
{
    thread_id busiest = 0;
    for (process_id id = 1; id < process_end(schedule->store); id++)
        if (thread_at(schedule->store, schedule->busiest[id])->running_ns >
            thread_at(schedule->store, busiest)->running_ns)
            busiest = schedule->busiest[id];
    const struct strand *strand = &schedule->strands[busiest];
    for (uint32_t i = strand->first_sample; i < strand->end_sample;
         i += 1 + (strand->end_sample - strand->first_sample) / 16)
        if (is_goroutine(schedule->store, schedule->samples.items[i].stack))
            return thread_at(schedule->store, busiest)->process;
    return 0;
}

/* Gives each stack a bit for each of the program's functions on it that has a notable total. */
static uint64_t *find_functions(const struct store *store, const double *running_ns)
{
    AUTO_FREE double *below_ns = xmemdup(running_ns, stack_end(store) * sizeof *running_ns);
    AUTO_FREE double *total_ns = xcalloc(function_end(store), sizeof *total_ns);
    AUTO_FREE uint64_t *bits = xcalloc(function_end(store), sizeof *bits);
    for (stack_id id = stack_end(store); --id;) {
        below_ns[stack_at(store, id)->caller] += below_ns[id];
        total_ns[location_outer_function(store, stack_at(store, id)->location)] += below_ns[id];
    }
    uint64_t *functions = xcalloc(stack_end(store), sizeof *functions), next = 1;
    for (stack_id id = 1; id < stack_end(store); id++) {
        function_id function = location_outer_function(store, stack_at(store, id)->location);
        if (!bits[function] && total_ns[function] > NOTABLE_FUNCTION * below_ns[0] &&
            !function_is_kernel(store, function) &&
            !text_starts_with(function_name(store, function), "runtime.")) {
            bits[function] = next;
            next <<= 1;
        }
        functions[id] = functions[stack_at(store, id)->caller] | bits[function];
    }
    return functions;
}

/* 0 for the runtime's own work, and for kinds beyond the limit. */
static size_t kind_of(struct go_survey *survey, uint64_t functions)
{
    if (functions && survey->kinds.count + 1 < MOST_KINDS && !map_find(&survey->kinds, functions)) {
        size_t kind = survey->kinds.count + 1;
        map_insert(&survey->kinds, functions)->value = kind;
    }
    return (size_t)map_value(&survey->kinds, functions);
}

/* The notable functions that the thread ran at that time. */
static uint64_t functions_at(const struct go_survey *survey, thread_id thread, uint64_t time_ns)
{
    const struct strand *strand = &survey->schedule->strands[thread];
    const struct stack_time *samples = survey->schedule->samples.items;
    uint64_t half_ns = sample_spacing(survey->schedule, thread) / 2;
    size_t at = strand->first_sample +
                PARTITION_POINT(i, strand->end_sample - strand->first_sample,
                                samples[strand->first_sample + i].time_ns + half_ns < time_ns);
    return at < strand->end_sample && samples[at].time_ns <= time_ns + half_ns
               ? survey->functions[samples[at].stack]
               : 0;
}

/* Looks at what the other threads ran at the moment of a sample. */
static void probe(struct go_survey *survey, thread_id thread, const struct stack_time *sample)
{
    uint64_t own = survey->functions[sample->stack];
    size_t kind = kind_of(survey, own);
    unsigned beside[MOST_GO_FUNCTIONS] = {0}, running = 1;
    vector_for_each (other, &survey->threads) {
        uint64_t functions = *other == thread ? 0 : functions_at(survey, *other, sample->time_ns);
        running += functions != 0;
        survey->together[kind][kind_of(survey, functions)]++;
        for (uint64_t both = own & functions; both; both &= both - 1)
            beside[__builtin_ctzll(both)]++;
    }
    survey->of_kind[kind]++;
    survey->elapsed[kind] += 1.0 / running;
    for (; own; own &= own - 1)
        survey->by_width[__builtin_ctzll(own)]
                        [LESSER(beside[__builtin_ctzll(own)], MOST_WIDTH - 1)]++;
}

static unsigned width_of(const double *by_width)
{
    double all = 0, wider = 0;
    for (unsigned i = 0; i < MOST_WIDTH; i++)
        all += by_width[i];
    unsigned width = MOST_WIDTH;
    while (width > 1 && (wider += by_width[width - 1]) <= NOTABLE_OVERLAP * all)
        width--;
    return width;
}

/* Kinds that ran beside each other are of one stage. */
static void find_stages(const struct go_survey *survey, uint8_t *stages)
{
    for (unsigned kind = 0; kind < MOST_KINDS; kind++)
        stages[kind] = (uint8_t)kind;
    for (size_t a = 1; a < MOST_KINDS; a++)
        for (size_t b = 1; b < MOST_KINDS; b++) {
            uint8_t merged = stages[b];
            for (size_t kind = 1;
                 survey->together[a][b] > NOTABLE_OVERLAP * survey->of_kind[a] + 1 &&
                 kind < MOST_KINDS;
                 kind++)
                stages[kind] = stages[kind] == merged ? stages[a] : stages[kind];
        }
}

static int compare_stages(const void *left, const void *right)
{
    const struct go_stack *a = left, *b = right;
    return a->stage != b->stage ? COMPARE(a->stage, b->stage) : COMPARE(a->stack, b->stack);
}

void infer_goroutines(struct schedule *schedule)
{
    const struct store *store = schedule->store;
    struct goroutines *goroutines = &schedule->goroutines;
    if (!(goroutines->process = find_process(schedule)))
        return;
    AUTO_FREE struct go_survey *survey = xcalloc(1, sizeof *survey);
    AUTO_FREE double *running_ns = xcalloc(stack_end(store), sizeof *running_ns);
    survey->schedule = schedule;
    for (thread_id id = 1; id < thread_end(store); id++) {
        const struct strand *strand = &schedule->strands[id];
        if (thread_at(store, id)->process != goroutines->process ||
            strand->first_sample == strand->end_sample)
            continue;
        vector_push(&survey->threads, id);
        goroutines->cores = schedule->jobs[schedule->graph->threads[id].job].cores;
        for (uint32_t i = strand->first_sample; i < strand->end_sample; i++)
            running_ns[schedule->samples.items[i].stack] += schedule->samples.items[i].length_ns;
    }
    AUTO_FREE uint64_t *functions = survey->functions = find_functions(store, running_ns);
    vector_for_each (id, &survey->threads)
        for (size_t i = schedule->strands[*id].first_sample; i < schedule->strands[*id].end_sample;
             i += 1 + schedule->samples.count / MOST_PROBES)
            probe(survey, *id, &schedule->samples.items[i]);
    for (size_t i = 0; i < MOST_GO_FUNCTIONS; i++)
        goroutines->widths[i] = width_of(survey->by_width[i]);
    uint8_t stages[MOST_KINDS];
    find_stages(survey, stages);
    for (stack_id id = 1; id < stack_end(store); id++) {
        size_t kind = (size_t)map_value(&survey->kinds, functions[id]);
        if (running_ns[id] > 0)
            vector_push(&goroutines->stacks,
                        (struct go_stack){id, stages[kind], functions[id], running_ns[id],
                                          running_ns[id] * survey->elapsed[kind] /
                                              fmax(survey->of_kind[kind], 1)});
    }
    vector_sort(&goroutines->stacks, compare_stages);
    vector_free(&survey->threads);
    map_free(&survey->kinds);
}

static double stage_time(const struct goroutines *goroutines, const struct go_stack *first,
                         const struct go_stack *end, const bool *stacks, double cut)
{
    double all_ns = 0, total_ns[MOST_GO_FUNCTIONS] = {0};
    for (const struct go_stack *stack = first; stack < end; stack++) {
        double left_ns = stack->running_ns * left_of(1, stacks[stack->stack] ? cut : 0);
        all_ns += left_ns;
        for (uint64_t functions = stack->functions; functions; functions &= functions - 1)
            total_ns[__builtin_ctzll(functions)] += left_ns;
    }
    double time_ns = all_ns / goroutines->cores;
    for (size_t i = 0; i < MOST_GO_FUNCTIONS; i++)
        time_ns = fmax(time_ns, total_ns[i] / goroutines->widths[i]);
    return time_ns;
}

double goroutines_time_left(const struct goroutines *goroutines, const bool *stacks, double cut)
{
    double before_ns = 0, after_ns = 0;
    const struct go_stack *last = goroutines->stacks.items + goroutines->stacks.count;
    for (const struct go_stack *first = goroutines->stacks.items, *end; first < last; first = end) {
        double elapsed_ns = 0;
        for (end = first; end < last && end->stage == first->stage; end++)
            elapsed_ns += end->elapsed_ns;
        before_ns += elapsed_ns;
        after_ns += elapsed_ns * stage_time(goroutines, first, end, stacks, cut) /
                    fmax(stage_time(goroutines, first, end, stacks, 0), 1);
    }
    return before_ns > 0 ? after_ns / before_ns : 1;
}

void goroutines_free(struct goroutines *goroutines)
{
    vector_free(&goroutines->stacks);
}
