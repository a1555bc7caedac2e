#include "cli/command.h"
#include "cli/doctor/checks.h"
#include "cli/reading.h"

#include <string.h>

static const struct column columns[] = {
    {"name", "Feature", .type = COLUMN_TEXT}, {"works", NULL, .type = COLUMN_FLAG},
    {"_works", "Works", .type = COLUMN_TEXT}, {"purpose", "Needed for", .type = COLUMN_TEXT},
    {"obstacle", NULL, .type = COLUMN_TEXT},  {"remedy", NULL, .type = COLUMN_TEXT},
};

static const char *earlier_with_same_cause(const struct checks *checks, const struct check *check)
{
    for (const struct check *other = checks->items; other < check; other++)
        if (other->obstacle.cause && strcmp(other->obstacle.cause, check->obstacle.cause) == 0 &&
            strcmp(other->obstacle.remedy, check->obstacle.remedy) == 0)
            return other->name;
    return NULL;
}

static void add_row(struct result *result, const struct checks *checks, const struct check *check)
{
    const struct obstacle *obstacle = &check->obstacle;
    result_row(result)->tone = obstacle->cause ? TONE_BAD : TONE_PLAIN;
    result_text(result, "name", check->name);
    result_number(result, "works", !obstacle->cause);
    result_text(result, "_works", obstacle->cause ? "no" : "yes");
    result_text(result, "purpose", check->purpose);
    result_text(result, "obstacle", obstacle->cause);
    result_text(result, "remedy", obstacle->remedy);
    const char *earlier = obstacle->cause ? earlier_with_same_cause(checks, check) : NULL;
    if (earlier)
        result_detail(result, "For the same reason as %s.", earlier);
    else if (obstacle->cause)
        result_detail(result, "Because %s. %s", obstacle->cause, obstacle->remedy);
}

static int run(void *settings, char **operands)
{
    if (*operands)
        return error_report(error_new("doctor takes no '%s'", *operands), STATUS_BAD_INPUT);
    AUTO(checks_free) struct checks checks = {0};
    AUTO(result_free) struct result result = {0};
    checks_run(&checks);
    const char *source = !checks.items[0].obstacle.cause   ? checks.items[0].name
                         : !checks.items[1].obstacle.cause ? checks.items[1].name
                                                           : NULL;
    if (source)
        result_lead(&result, "dwell can profile here, and will sample by %s.", source);
    else
        result_lead(&result, "dwell cannot profile here: it needs either perf or ptrace.");
    result_summary(&result, "source", json_of_text(source));
    result_columns(&result, columns, LENGTH(columns));
    vector_for_each (check, &checks)
        add_row(&result, &checks, check);
    struct error *error = result_print(&result, settings, stdout);
    return error ? error_report(error, STATUS_BAD_INPUT) : 0;
}

const struct command command_doctor = {
    .name = "doctor",
    .topic = TOPIC_MACHINE,
    .summary = "Show what works on this machine, and how to enable the rest",
    .usage = "[OPTION...]",
    .description = "Takes real samples in each way, and tries each feature, as this user. For each "
                   "one that is refused, it names the obstacle and the remedy. It changes nothing.",
    .options = {{&print_option_group, 0}},
    .settings_size = sizeof(struct print_options),
    .run = run,
};
