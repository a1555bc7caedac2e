#include "cli/command.h"
#include "cli/reading.h"
#include "report/views.h"
#include "table/view.h"

struct report_settings {
    const char *view;
    struct reading_options reading;
    struct print_options print;
};

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"view", 'v', OPTION_TEXT, offsetof(struct report_settings, view), "VIEW",
         .help = "Show this view; the default is functions", .choice = view_name},
        {0},
    },
};

static struct error *report_files(void *parsed, char **paths)
{
    struct report_settings *settings = parsed;
    settings->reading.query.all_rows = !print_is_for_people(&settings->print);
    settings->reading.import.needs_no_times =
        view_needs_no_times(settings->view, &settings->reading.query);
    AUTO(reading_close) struct reading reading = {0};
    TRY(reading_open(&reading, &settings->reading, paths));
    AUTO(result_free) struct result result = {0};
    TRY(view_build(settings->view, &reading.query, &result));
    return reading_print(&reading.query, &result, &settings->print);
}

const struct command command_report = {
    .name = "report",
    .topic = TOPIC_READ,
    .summary = "Print a table or a tree of where the time went",
    .usage = "[--view VIEW] [OPTION...] [FILE...]",
    .description =
        "Prints one view of a profile. Several files are read as one profile, in any format "
        "that dwell knows; with none, profile.dwell is read.\n"
        "\n"
        "  dwell report                               the hottest functions\n"
        "  dwell report --view tree --metric wall     where the elapsed time went\n"
        "  dwell report --view callers --focus malloc who allocates\n"
        "  dwell report --view summary                the first screen again",
    .options = {{&own_options, 0},
                {&shape_option_group, offsetof(struct report_settings, reading.query)},
                READING_OPTIONS(struct report_settings, reading),
                {&print_option_group, offsetof(struct report_settings, print)}},
    .settings_size = sizeof(struct report_settings),
    .perform = report_files,
};
