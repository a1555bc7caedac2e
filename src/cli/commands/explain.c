#include "analysis/causes/explanation.h"
#include "cli/command.h"
#include "cli/reading.h"

struct explain_settings {
    struct reading_options reading;
    struct print_options print;
};

static struct error *explain_files(struct explain_settings *settings, char **paths)
{
    settings->reading.query.all_rows = !print_is_for_people(&settings->print);
    AUTO(reading_close) struct reading reading = {0};
    TRY(reading_open(&reading, &settings->reading, paths));
    AUTO(result_free) struct result result = {0};
    TRY(explanation_result(&reading.query, &result));
    return reading_print(&reading.query, &result, &settings->print);
}

static int run(void *settings, char **operands)
{
    struct error *error = explain_files(settings, operands);
    return error ? error_report(error, STATUS_BAD_INPUT) : 0;
}

const struct command command_explain = {
    .name = "explain",
    .topic = TOPIC_READ,
    .summary = "Say why the time goes where it goes, and what to do",
    .usage = "[OPTION...] [FILE...]",
    .description =
        "Divides the elapsed time of an ordinary recording by cause. Then gives each function or "
        "loop "
        "that matters one cause, the evidence, the line, and advice with an upper bound on its "
        "gain. "
        "It needs no hardware counters, and uses them where the recording has them.\n"
        "\n"
        "Each figure is labelled: measured by samples, clocks or counters; simulated by emulating "
        "the hot code on a model of a core; or estimated from both.",
    .options = {READING_OPTIONS(struct explain_settings, reading),
                {&print_option_group, offsetof(struct explain_settings, print)}},
    .settings_size = sizeof(struct explain_settings),
    .run = run,
};
