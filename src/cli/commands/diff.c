#include "analysis/critical/metric.h"
#include "cli/command.h"
#include "cli/comparing.h"

struct diff_settings {
    const char *base, *runs[SIDE_COUNT];
    struct comparing_options comparing;
    struct reading_options reading;
    struct print_options print;
};

static const struct option_group own_options = {
    "Which runs",
    (const struct option_spec[]){
        {"base", 0, OPTION_PATH, offsetof(struct diff_settings, base), "FILE",
         .help = "Take this as BASE, and all the other files together as NEW"},
        {"base-run", 0, OPTION_TEXT, offsetof(struct diff_settings, runs[SIDE_BASE]), "WHICH",
         .help = "Take these runs of BASE: numbers from 1, or a label"},
        {"new-run", 0, OPTION_TEXT, offsetof(struct diff_settings, runs[SIDE_NEW]), "WHICH",
         .help = "Take these runs of NEW. With both options, the files may be one profile"},
        {0},
    },
};

static struct error *compare_files(struct diff_settings *settings, char **paths, bool *regressed)
{
    size_t count = 0;
    while (paths[count])
        count++;
    bool is_one_profile =
        !settings->base && count != 2 && settings->runs[SIDE_BASE] && settings->runs[SIDE_NEW];
    if (settings->base ? !count : count != 2 && !is_one_profile)
        return error_new("give two profiles, as in: dwell diff before.dwell after.dwell");
    TRY(comparing_check(&settings->comparing));

    settings->reading.import.needs_no_times =
        !settings->comparing.granularity && !query_options_select_time(&settings->reading.query) &&
        !options_want_critical(&settings->reading.query);
    AUTO(profile_free) struct profile base = {0}, new = {0};
    struct compared sides[SIDE_COUNT];
    if (is_one_profile)
        TRY(reading_load(&settings->reading, (const char *const *)paths, &base));
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct profile *profile = side == SIDE_BASE || is_one_profile ? &base : &new;
        const char *run = settings->runs[side];
        const char *name = is_one_profile      ? run
                           : !settings->base   ? paths[side]
                           : side == SIDE_BASE ? settings->base
                                               : paths[0];
        bool takes_all = settings->base && side == SIDE_NEW;
        if (!is_one_profile)
            TRY(reading_load(&settings->reading,
                             takes_all ? (const char *const *)paths : (const char *[]){name, NULL},
                             profile));
        if (settings->print.report)
            TRY(profile_spare_file(profile, settings->print.report));
        sides[side] = (struct compared){profile, name, run};
    }
    settings->reading.query.all_rows = !print_is_for_people(&settings->print);
    settings->print.limit = settings->reading.query.limit;
    AUTO(result_free) struct result result = {0};
    TRY(comparing_build(&settings->comparing, &settings->reading.query, sides, SIDE_COUNT, &result,
                        regressed));
    return result_print(&result, &settings->print, stdout);
}

static int run(void *settings, char **operands)
{
    bool regressed = false;
    struct error *error = compare_files(settings, operands, &regressed);
    return error ? error_report(error, STATUS_BAD_INPUT) : regressed ? STATUS_REGRESSION : 0;
}

const struct command command_diff = {
    .name = "diff",
    .topic = TOPIC_COMPARE,
    .summary = "Compare two recordings, and tell real changes from noise",
    .usage = "[--fail-above PERCENT] [OPTION...] BASE NEW\n"
             "--base-run WHICH --new-run WHICH [OPTION...] [FILE...]",
    .description =
        "Compares the amounts in one run, with an interval and a verdict on each row and the "
        "largest real change first. Names match across rebuilds, renamed binaries and moved lines. "
        "Record with --repeat, so that the spread between runs is known.\n"
        "\n"
        "  dwell diff before.dwell after.dwell\n"
        "  dwell diff --by loop before.dwell after.dwell\n"
        "  dwell diff --fail-above 5 --format markdown before.dwell after.dwell",
    .options = {{&comparing_option_group, offsetof(struct diff_settings, comparing)},
                {&own_options, 0},
                READING_OPTIONS(struct diff_settings, reading),
                {&print_option_group, offsetof(struct diff_settings, print)}},
    .settings_size = sizeof(struct diff_settings),
    .judges = true,
    .run = run,
};
