#include "cli/command.h"
#include "cli/reading.h"
#include "source/counters/events/catalog.h"

struct events_settings {
    bool all;
    struct print_options print;
};

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"all", 'a', OPTION_FLAG, offsetof(struct events_settings, all),
         .help = "Also list the events that do not work here, with the reason"},
        {0},
    },
};

static void note_left_out(struct result *result, const struct catalog *catalog)
{
    const struct catalog_entry *first = NULL;
    size_t count = 0;
    vector_for_each (entry, catalog) {
        count += entry->unavailable != NULL;
        first = first || !entry->unavailable ? first : entry;
    }
    if (first)
        result_note(result,
                    "%zu more do%s not work here, such as %s, because %s; --all lists them.", count,
                    count == 1 ? "es" : "", first->name, first->unavailable);
}

static void add_rows(struct result *result, const struct catalog *catalog, bool all)
{
    static const struct column columns[] = {
        {"name", "Event", .type = COLUMN_NAME}, {"kind", "Kind", COLUMN_TEXT, .optional = 1},
        {"available", .type = COLUMN_FLAG},     {"unavailable", .type = COLUMN_TEXT},
        {"description", .type = COLUMN_TEXT},   {"_about", "Description", .type = COLUMN_TEXT},
    };
    result_columns(result, columns, LENGTH(columns));
    vector_for_each (entry, catalog) {
        if (entry->unavailable && !all)
            continue;
        AUTO_FREE char *about = entry->unavailable ? xformat("unavailable: %s", entry->unavailable)
                                                   : xstrdup(entry->description);
        result_row(result)->tone = entry->unavailable ? TONE_FAINT : TONE_PLAIN;
        result_text(result, "name", entry->name);
        result_text(result, "kind", entry->kind);
        result_number(result, "available", !entry->unavailable);
        result_text(result, "unavailable", entry->unavailable);
        result_text(result, "description", entry->description);
        result_text(result, "_about", about);
    }
}

static struct error *list(void *parsed, char **words)
{
    const struct events_settings *settings = parsed;
    if (words[0] && words[1])
        return error_new("give at most one word to look for");
    AUTO(pmus_free) struct pmus pmus = pmus_read("/sys");
    AUTO(catalog_free) struct catalog catalog = {0};
    AUTO(result_free) struct result result = {0};
    AUTO_ERROR struct error *error = catalog_build(&catalog, &pmus, words[0]);
    if (error)
        result_warn(&result, "The processor maker's own events are left out: %s.", error->message);
    add_rows(&result, &catalog, settings->all);
    if (!settings->all)
        note_left_out(&result, &catalog);
    if (!catalog.count)
        result_note(&result, "No event here has '%s' in its name or description.", words[0]);
    return result_print(&result, &settings->print, stdout);
}

const struct command command_events = {
    .name = "events",
    .topic = TOPIC_MACHINE,
    .summary = "List the events that can be counted here",
    .usage = "[OPTION...] [WORD]",
    .description =
        "Tries each event that perf, the kernel or libpfm4 has a name for, and lists those that "
        "work for this user. WORD keeps those that have it in their name or description, or as "
        "their kind. The kernel's tracepoints are listed only with a WORD.\n"
        "\n"
        "  dwell events cache",
    .options = {{&own_options, 0}, {&print_option_group, offsetof(struct events_settings, print)}},
    .settings_size = sizeof(struct events_settings),
    .perform = list,
};
