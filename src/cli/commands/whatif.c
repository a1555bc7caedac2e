#include "analysis/whatif/whatif.h"

#include "cli/command.h"
#include "cli/reading.h"
#include "store/tables/page/part.h"

struct whatif_settings {
    double percent;
    struct reading_options reading;
    struct print_options print;
};

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"by", 0, OPTION_REAL, offsetof(struct whatif_settings, percent), "PERCENT",
         .help = "How much less time they take; without it, 10, 25, 50 and 100", .minimum = 0.01,
         .maximum = 100},
        {0},
    },
};

static struct error *predict(void *parsed, char **operands)
{
    struct whatif_settings *settings = parsed;
    if (!operands[0])
        return error_new("which functions? Use: dwell whatif REGEX [--by PERCENT] [FILE]");
    settings->reading.query.all_rows = !print_is_for_people(&settings->print);
    AUTO(reading_close) struct reading reading = {0};
    TRY(reading_open(&reading, &settings->reading, operands + 1));
    if (store_is_part(reading.profile.store))
        return error_new("a prediction needs the whole run, so it cannot go with --only");
    AUTO(result_free) struct result result = {0};
    TRY(whatif_result(&reading.query, operands[0], settings->percent, &result));
    return reading_print(&reading.query, &result, &settings->print);
}

const struct command command_whatif = {
    .name = "whatif",
    .topic = TOPIC_READ,
    .summary = "Predict the elapsed time if some functions were faster",
    .usage = "[OPTION...] REGEX [FILE...]",
    .description =
        "Replays an ordinary recording with the matching functions, their callees and their waits "
        "cut short. Threads still wait for each other, for locks and for cores, so the gain ends "
        "where other work takes over.\n"
        "\n"
        "Options that select, such as --thread and --time, say where the functions get faster. The "
        "whole run is replayed all the same.\n"
        "\n"
        "  dwell whatif decode\n"
        "  dwell whatif 'Parser::.*' --by 30\n"
        "  dwell whatif . --process cc1plus",
    .options = {{&own_options, 0},
                READING_OPTIONS(struct whatif_settings, reading),
                {&print_option_group, offsetof(struct whatif_settings, print)}},
    .settings_size = sizeof(struct whatif_settings),
    .perform = predict,
};
