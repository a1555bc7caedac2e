#include "cli/command.h"
#include "cli/reading.h"
#include "cli/stat/report.h"
#include "job/front.h"
#include "job/launch.h"
#include "source/counters/events/names.h"
#include "source/counters/events/standard.h"
#include "source/counters/probe.h"

struct stat_settings {
    struct words events;
    long runs;
    struct stat_options stat;
    struct print_options print;
};

#define AT(member) offsetof(struct stat_settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"events", 'e', OPTION_LIST, AT(events), "EVENTS",
         .help = "Count these instead of the usual events; 'dwell events' lists them"},
        {"repeat", 'r', OPTION_NUMBER, AT(runs), "N",
         .help = "Run the program N times, and give the mean and the spread", .minimum = 1,
         .maximum = 100000},
        {"pid", 'p', OPTION_NUMBER, AT(stat.pid), "PID",
         .help = "Count a running process until it ends, or until Ctrl-C", .minimum = 1,
         .maximum = INT32_MAX},
        {"duration", 0, OPTION_REAL, AT(stat.duration_s), "SECONDS",
         .help = "With --pid, stop after this long", .minimum = 0.001, .maximum = 1e9},
        {"interval", 0, OPTION_REAL, AT(stat.interval_s), "SECONDS",
         .help = "Also give the figures of each stretch this long", .minimum = 0.01,
         .maximum = 1e9},
        {"per-thread", 0, OPTION_FLAG, AT(stat.per_thread),
         .help = "Also give the figures of each thread"},
        {0},
    },
};

static struct error *check(const struct stat_settings *settings, char **command)
{
    const struct stat_options *stat = &settings->stat;
    if (!stat->pid == !command[0])
        return error_new("give either a program or -p PID, as in: dwell stat -- ./app");
    if (stat->duration_s > 0 && !stat->pid)
        return error_new("--duration needs -p PID");
    if (settings->runs > 1 && (stat->pid || stat->per_thread || stat->interval_s > 0))
        return error_new("--repeat goes with none of --pid, --per-thread and --interval");
    return NULL;
}

static struct error *count(void *context, struct front_outcome *outcome)
{
    const struct stat_settings *settings = context;
    AUTO(pmus_free) struct pmus pmus = pmus_read("/sys");
    AUTO(counters_free) struct counters counters = {0};
    vector_for_each (list, &settings->events)
        TRY(counters_parse(&pmus, *list, &counters));
    TRY(counters_add_standard(&pmus, &counters));
    counters_pair_ratios(&counters);
    counters_probe(&pmus, &counters);

    struct stat_options options = settings->stat;
    options.counters = &counters;
    return stat_report(&options, GREATER(settings->runs, 1), &settings->print, &outcome->status);
}

static int run(void *context, char **operands)
{
    struct stat_settings *settings = context;
    settings->stat.command = operands;
    struct front_options front = {
        .command = operands, .launches = settings->runs, .report = settings->print.report};
    struct front_outcome outcome = {0};
    struct error *error = check(settings, operands);
    if (!error)
        error = front_run(&front, count, settings, &outcome);
    int status = outcome.status;
    bool never_ran = status == STATUS_CANNOT_RUN || status == STATUS_NOT_FOUND;
    return error ? error_report(error, never_ran ? status : STATUS_DWELL_FAILED) : status;
}

const struct command command_stat = {
    .name = "stat",
    .topic = TOPIC_MEASURE,
    .summary = "Count a program's time, memory, I/O and processor events",
    .usage = "[-r N] [-e EVENTS] [OPTION...] -- PROGRAM [ARGUMENT...]\n"
             "-p PID [--duration SECONDS] [OPTION...]",
    .description = "Tells whether a program computes or waits, and which command to run next. The "
                   "figures cover its threads and children, and go to standard error. An event "
                   "that this machine lacks is shown as unavailable. Events that outnumber the "
                   "processor's counters take turns, and are scaled up.\n"
                   "\n"
                   "  dwell stat -r 10 -- ./app\n"
                   "  dwell stat -e cycles:u,instructions:u --per-thread -- ./app",
    .options = {{&own_options, 0}, {&print_option_group, AT(print)}},
    .settings_size = sizeof(struct stat_settings),
    .takes_program = true,
    .passes_on_status = true,
    .run = run,
};
