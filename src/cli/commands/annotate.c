#include "analysis/code/listing/listing.h"
#include "cli/command.h"
#include "cli/reading.h"

struct annotate_settings {
    bool source, assembly;
    struct words source_maps;
    struct reading_options reading;
    struct print_options print;
};

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"source", 0, OPTION_FLAG, offsetof(struct annotate_settings, source),
         .help = "Show all of the source"},
        {"asm", 0, OPTION_FLAG, offsetof(struct annotate_settings, assembly),
         .help = "Show all of the assembly; with --source, side by side"},
        {"source-map", 0, OPTION_LIST, offsetof(struct annotate_settings, source_maps), "OLD=NEW",
         .help = "Read source that was under OLD from NEW; a plain folder allows reading there"},
        {0},
    },
};

static struct error *annotate(void *parsed, char **operands)
{
    const struct annotate_settings *settings = parsed;
    if (!operands[0])
        return error_new("which function? Use: dwell annotate FUNCTION [FILE]");
    AUTO(reading_close) struct reading reading = {0};
    TRY(reading_open(&reading, &settings->reading, operands + 1));
    if (settings->print.report)
        TRY(profile_spare_file(&reading.profile, settings->print.report));
    struct listing_options options = {
        settings->source, settings->assembly,
        .search = {.maps = settings->source_maps.items, .map_count = settings->source_maps.count}};
    return listing_print(&reading.query, operands[0], &options, &settings->print, stdout);
}

const struct command command_annotate = {
    .name = "annotate",
    .topic = TOPIC_READ,
    .summary = "Show a function's source and assembly with their costs",
    .usage = "[OPTION...] FUNCTION [FILE...]",
    .description =
        "Shows the cost of each line and instruction of a function, with inlined code in place. "
        "FUNCTION is a name or a regular expression.\n"
        "\n"
        "A recording carries the code and source of its hot functions. Other source is read from "
        "the current folder, and from those that --source-map names.\n"
        "\n"
        "  dwell annotate merge_records\n"
        "  dwell annotate --source --asm --metric wall 'Parser::.*'",
    .options = {{&own_options, 0},
                READING_OPTIONS(struct annotate_settings, reading),
                {&print_option_group, offsetof(struct annotate_settings, print)}},
    .settings_size = sizeof(struct annotate_settings),
    .perform = annotate,
};
