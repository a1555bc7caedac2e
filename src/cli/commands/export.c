#include "cli/command.h"
#include "cli/reading.h"
#include "export/exporter.h"
#include "query/overlay.h"
#include "store/profile/commands.h"
#include "table/print/terminal.h"

struct export_settings {
    const char *format, *output;
    bool no_source;
    struct reading_options reading;
};

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"format", 0, OPTION_TEXT, offsetof(struct export_settings, format), "FORMAT",
         .help = "Write this format; the default is folded", .choice = exporter_name},
        {"output", 'o', OPTION_PATH, offsetof(struct export_settings, output), "FILE",
         .help = "Write to this file instead of standard output"},
        {"no-source", 0, OPTION_FLAG, offsetof(struct export_settings, no_source),
         .help = "Leave the arguments of programs out"},
        {0},
    },
};

static struct error *export_files(void *parsed, char **paths)
{
    const struct export_settings *settings = parsed;
    AUTO(reading_close) struct reading reading = {0};
    TRY(reading_open(&reading, &settings->reading, paths));
    if (settings->no_source) {
        store_withhold_arguments(reading.profile.store);
        query_follow_profile(&reading.query);
    }
    TRY(export_write(settings->format ? settings->format : "folded", &reading.query,
                     settings->output));
    /* The other format has no place for these. */
    struct terminal terminal = terminal_of(stderr, NULL);
    table_for_each (warning, warning, reading.query.store)
        if (!warning->run)
            terminal_paragraph(&terminal, STYLE_YELLOW,
                               "dwell: warning: ", text_at(reading.query.store, warning->text));
    return NULL;
}

const struct command command_export = {
    .name = "export",
    .topic = TOPIC_SHARE,
    .summary = "Convert profiles for other tools",
    .usage = "--format FORMAT [-o FILE] [OPTION...] [FILE...]",
    .description =
        "Writes a profile in another tool's format. Several files are read as one profile; "
        "with none, profile.dwell is read.\n"
        "\n"
        "  dwell export --format folded | flamegraph.pl > flames.svg",
    .options = {{&own_options, 0}, READING_OPTIONS(struct export_settings, reading)},
    .settings_size = sizeof(struct export_settings),
    .perform = export_files,
};
