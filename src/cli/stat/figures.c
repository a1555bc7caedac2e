#include "cli/stat/figures.h"

#include "base/text/lines.h"
#include "process/events/generic_events.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name, *about;
    enum figure_unit unit;
} accounted[USAGE_FIELD_COUNT] = {
    [USAGE_USER_NS] = {"user", "in the program's own code", FIGURE_NANOSECONDS},
    [USAGE_SYSTEM_NS] = {"sys", "in the kernel", FIGURE_NANOSECONDS},
    [USAGE_CPU_NS] = {"task-clock", "on a core", FIGURE_NANOSECONDS},
    [USAGE_PEAK_BYTES] = {"max-rss", "peak memory of the largest process", FIGURE_BYTES},
    [USAGE_FAULTS] = {"page-faults", NULL, FIGURE_COUNT},
    [USAGE_MINOR_FAULTS] = {"minor-faults", NULL, FIGURE_COUNT},
    [USAGE_MAJOR_FAULTS] = {"major-faults", "waited for storage", FIGURE_COUNT},
    [USAGE_SWITCHES] = {"context-switches", NULL, FIGURE_COUNT},
    [USAGE_PREEMPTIONS] = {"preemptions", "switches that it did not ask for", FIGURE_COUNT},
    [USAGE_READ_BYTES] = {"read-bytes", "from files, pipes and devices", FIGURE_BYTES},
    [USAGE_WRITTEN_BYTES] = {"write-bytes", NULL, FIGURE_BYTES},
    [USAGE_READ_CALLS] = {"read-calls", NULL, FIGURE_COUNT},
    [USAGE_WRITE_CALLS] = {"write-calls", NULL, FIGURE_COUNT},
    [USAGE_DISK_READ_BYTES] = {"disk-read-bytes", "from storage itself", FIGURE_BYTES},
    [USAGE_DISK_WRITTEN_BYTES] = {"disk-write-bytes", NULL, FIGURE_BYTES},
};

enum form {
    QUOTIENT,
    PER_MICROSECOND,
    PERCENT,
    PERCENT_LEFT,
    PERCENT_OF_BOTH,
};

/* Each stands after the later of its two inputs. */
static const struct quotient {
    const char *name, *about, *above, *below;
    enum form form;
} quotients[] = {
    {"cpu-per-wall", "cores in use", "task-clock", "wall", QUOTIENT},
    {"ipc", "instructions per cycle", "instructions", "cycles", QUOTIENT},
    {"cpi", "cycles per instruction", "cycles", "instructions", QUOTIENT},
    {"mips", "million instructions per CPU second", "instructions", "task-clock", PER_MICROSECOND},
    {"cache-hit-rate", NULL, "cache-misses", "cache-references", PERCENT_LEFT},
    {"branch-miss-rate", NULL, "branch-misses", "branches", PERCENT},
    {"L1-dcache-miss-rate", NULL, "L1-dcache-load-misses", "L1-dcache-loads", PERCENT},
    {"LLC-miss-rate", "of loads that reach the last level", "LLC-load-misses", "LLC-loads",
     PERCENT},
    {"remote-load-rate", "of loads from memory: another NUMA node's", "node-load-misses",
     "node-loads", PERCENT_OF_BOTH},
    {"dTLB-miss-rate", NULL, "dTLB-load-misses", "dTLB-loads", PERCENT},
    {"iTLB-miss-rate", NULL, "iTLB-load-misses", "iTLB-loads", PERCENT},
};

const struct figure *figures_find(const struct figures *figures, const char *name)
{
    vector_for_each (figure, figures)
        if (strcmp(figure->counter ? figure->counter->meaning : figure->name, name) == 0)
            return figure;
    return NULL;
}

double figures_value(const struct figures *figures, const char *name)
{
    const struct figure *figure = figures_find(figures, name);
    return figure ? figure->value : NAN;
}

static double apply_form(enum form form, double above, double below)
{
    double whole = form == PERCENT_OF_BOTH ? above + below : below;
    double fraction = whole > 0 ? above / whole : NAN;
    if (form == QUOTIENT || form == PER_MICROSECOND)
        return form == QUOTIENT ? fraction : 1000 * fraction;
    fraction = fraction > 1 ? 1 : fraction;
    return 100 * (form == PERCENT_LEFT ? 1 - fraction : fraction);
}

static void add_derived(struct figures *figures, struct figure figure)
{
    figure.is_derived = true;
    figure.counted = NAN;
    if (isnan(figure.value) && !figure.unavailable)
        figure.unavailable = "its events did not occur";
    vector_push(figures, figure);
}

static void add(struct figures *figures, struct figure figure)
{
    vector_push(figures, figure);
    for (const struct quotient *one = quotients; one < quotients + LENGTH(quotients); one++) {
        const struct figure *above = figures_find(figures, one->above);
        const struct figure *below = figures_find(figures, one->below);
        if (!above || !below || figures_find(figures, one->name) ||
            (one->form != PER_MICROSECOND && !event_names_share_modes(above->name, below->name)))
            continue;
        add_derived(figures,
                    (struct figure){one->name, one->about,
                                    one->form >= PERCENT ? FIGURE_PERCENT : FIGURE_RATIO,
                                    apply_form(one->form, above->value, below->value),
                                    .unavailable = above->unavailable ? above->unavailable
                                                                      : below->unavailable});
    }
}

static struct figure figure_of_counter(const struct counter *counter,
                                       const struct meter_reading *reading)
{
    struct figure figure = {
        .name = counter->name,
        .unit = counter_is_clock(counter) ? FIGURE_NANOSECONDS
                : counter->unit           ? FIGURE_OWN_UNIT
                                          : FIGURE_COUNT,
        .value = reading ? meter_estimate(counter, *reading) : NAN,
        .unavailable = counter->unavailable,
        .counted = NAN,
        .counter = counter,
        .user_only = counter->user_only,
        .some_cores = counter->some_cores,
        .is_detail = counter->by_default && (strcmp(counter->name, "slots") == 0 ||
                                             text_starts_with(counter->name, "topdown-")),
    };
    if (reading && reading->enabled_ns > 0 && !counter->unavailable)
        figure.counted = fmin(1, reading->running_ns / reading->enabled_ns);
    if (isnan(figure.value) && !figure.unavailable)
        figure.unavailable = "the run ended before its turn on a counter came";
    if (strcmp(counter->meaning, "node-loads") == 0)
        figure.about = "local NUMA accesses";
    if (strcmp(counter->meaning, "node-load-misses") == 0)
        figure.about = "remote NUMA accesses";
    return figure;
}

/* An event that the kernel also accounts comes from there, unless its counter saw all of it. */
static void add_accounted(struct figures *figures, const struct counters *counters,
                          const struct stat_counts *counts, enum usage_field field, bool *used)
{
    struct figure figure = {accounted[field].name, accounted[field].about,
                            accounted[field].unit, counts->usage.of[field],
                            .counted = NAN,        .is_detail = field == USAGE_MINOR_FAULTS};
    for (size_t i = 0; i < counters->count; i++) {
        const struct counter *counter = &counters->items[i];
        if (counter->chose_modes || strcmp(counter->meaning, accounted[field].name) != 0)
            continue;
        struct figure own =
            figure_of_counter(counter, counts->readings ? &counts->readings[i] : NULL);
        if (!isnan(own.value) && !counter->user_only &&
            (counter_is_clock(counter) || !(own.counted < 1)))
            figure.value = own.value;
        figure.name = counter->name;
        figure.counter = counter;
        figure.is_detail &= counter->by_default;
        used[i] = true;
    }
    if (isnan(figure.value))
        figure.unavailable = "/proc does not tell it for this program";
    add(figures, figure);
}

static void add_topdown(struct figures *figures)
{
    static const char *const parts[][3] = {
        {"retiring", "of issue slots did useful work", "topdown-retiring"},
        {"front-end-bound", "lacked instructions", "topdown-fe-bound"},
        {"bad-speculation", "went to wrong guesses", "topdown-bad-spec"},
        {"back-end-bound", "waited for data or a busy unit", "topdown-be-bound"},
    };
    const struct figure *first = figures_find(figures, parts[0][2]);
    double slots[LENGTH(parts)], all = 0;
    for (size_t i = 0; i < LENGTH(parts); i++)
        all += slots[i] = figures_value(figures, parts[i][2]);
    if (!first && (first = figures_find(figures, "topdown-total-slots"))) {
        all = first->value;
        slots[0] = figures_value(figures, "topdown-slots-retired");
        slots[1] = figures_value(figures, "topdown-fetch-bubbles");
        slots[2] = figures_value(figures, "topdown-slots-issued") - slots[0] +
                   figures_value(figures, "topdown-recovery-bubbles");
        slots[3] = all - slots[0] - slots[1] - slots[2];
    }
    const char *unavailable = first ? first->unavailable : NULL;
    for (size_t i = 0; first && i < LENGTH(parts); i++)
        add_derived(figures, (struct figure){parts[i][0], parts[i][1], FIGURE_PERCENT,
                                             apply_form(PERCENT, slots[i] < 0 ? 0 : slots[i], all),
                                             .unavailable = unavailable});
}

void figures_build(struct figures *figures, const struct counters *counters,
                   const struct stat_counts *counts)
{
    AUTO_FREE bool *used = xcalloc(counters->count + 1, sizeof *used);
    add(figures,
        (struct figure){"wall", "elapsed", FIGURE_NANOSECONDS, counts->wall_ns, .counted = NAN});
    for (enum usage_field field = 0; field < USAGE_FIELD_COUNT; field++)
        add_accounted(figures, counters, counts, field, used);
    for (size_t i = 0; i < counters->count; i++)
        if (!used[i])
            add(figures, figure_of_counter(&counters->items[i],
                                           counts->readings ? &counts->readings[i] : NULL));
    add_topdown(figures);
}

static struct figure_spread spread_of(const struct figures *runs, size_t run_count, size_t index,
                                      struct figure *mean)
{
    struct figure_spread spread = {.least = NAN, .most = NAN};
    double squares = 0, counted = 0;
    for (size_t i = 0; i < run_count; i++) {
        const struct figure *figure = &runs[i].items[index];
        counted += figure->counted;
        if (isnan(figure->value))
            continue;
        double step = figure->value - spread.mean;
        spread.mean += step / (double)++spread.runs;
        squares += step * (figure->value - spread.mean);
        spread.least = fmin(spread.least, figure->value);
        spread.most = fmax(spread.most, figure->value);
    }
    spread.mean = spread.runs ? spread.mean : NAN;
    spread.deviation = spread.runs > 1 ? sqrt(squares / (double)(spread.runs - 1)) : NAN;
    *mean = runs[0].items[index];
    mean->value = spread.mean;
    mean->counted = counted / (double)run_count;
    mean->unavailable = spread.runs ? NULL : mean->unavailable;
    return spread;
}

struct figure_spread *figures_average(const struct figures *runs, size_t run_count,
                                      struct figures *means)
{
    struct figure_spread *spreads = xcalloc(runs[0].count, sizeof *spreads);
    for (size_t i = 0; i < runs[0].count; i++) {
        struct figure mean;
        spreads[i] = spread_of(runs, run_count, i, &mean);
        vector_push(means, mean);
    }
    return spreads;
}
