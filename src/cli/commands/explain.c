#include "analysis/causes/explanation.h"
#include "base/system/file.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "table/totals.h"

struct explain_settings {
    struct reading_options reading;
    struct print_options print;
    const char *remarks;
};

enum {
    LARGEST_LOG = 1 << 30
};

static const struct option_group explain_options = {
    "Evidence",
    (const struct option_spec[]){
        {"remarks", 0, OPTION_PATH, offsetof(struct explain_settings, remarks), "FILE",
         .help = "A build's log with the compiler's remarks, to say why a loop is scalar"},
        {0},
    },
};

static struct error *read_remarks(const char *path, struct remarks *remarks)
{
    AUTO(buffer_free) struct buffer log = {0};
    TRY(file_read(path, LARGEST_LOG, &log));
    remarks_parse(log.data, log.size, remarks);
    return remarks->count
               ? NULL
               : error_new("%s has no remarks on loops. Without --remarks, dwell explain "
                           "gives the command that writes them",
                           path);
}

static struct error *explain_files(void *parsed, char **paths)
{
    struct explain_settings *settings = parsed;
    settings->reading.query.all_rows = !print_is_for_people(&settings->print);
    AUTO(remarks_free) struct remarks remarks = {0};
    if (settings->remarks)
        TRY(read_remarks(settings->remarks, &remarks));
    AUTO(reading_close) struct reading reading = {0};
    TRY(reading_open(&reading, &settings->reading, paths));
    AUTO(result_free) struct result result = {0};
    TRY(explanation_result(&reading.query, &remarks, &result));
    totals_of_selection(&result, &reading.query);
    return reading_print(&reading.query, &result, &settings->print);
}

const struct command command_explain = {
    .name = "explain",
    .topic = TOPIC_READ,
    .summary = "Say why the time goes where it goes, and what to do",
    .usage = "[OPTION...] [FILE...]",
    .description =
        "Divides the elapsed time of an ordinary recording by cause. Then lists its findings, each "
        "with its evidence, a cure at a line, and the saving that this should bring. It needs no "
        "hardware counters, and uses them where the recording has them.\n"
        "\n"
        "Each figure is labelled: measured by samples, clocks or counters; simulated by emulating "
        "the hot code on a model of a core; or estimated from both.",
    .options = {{&explain_options, 0},
                READING_OPTIONS(struct explain_settings, reading),
                {&print_option_group, offsetof(struct explain_settings, print)}},
    .settings_size = sizeof(struct explain_settings),
    .perform = explain_files,
};
