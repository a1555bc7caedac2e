#include "import/perf/event_names.h"

#include "base/text/lines.h"

#define MODIFIERS "ukhIGHpPSDWebR"

static void cut_modifiers(char *name)
{
    char *end = strrchr(name, '/');
    if (!end)
        end = strrchr(name, ':');
    if (end && !end[1 + strspn(end + 1, MODIFIERS)])
        *end = '\0';
}

static bool is_on_one_kind_of_core(const char *name)
{
    return text_starts_with(name, "cpu_") || text_starts_with(name, "armv");
}

/* Drops a core's PMU, and terms such as period=1000. The name may be changed. */
static const char *plain_name(char *name)
{
    char *slash = strchr(name, '/');
    bool is_core = text_starts_with(name, "cpu/") || is_on_one_kind_of_core(name);
    if (!slash)
        return name;
    char *term = slash + 1, *term_end = term + strcspn(term, ",=:");
    if (is_core && *term_end != '=') {
        *term_end = '\0';
        return term;
    }
    if (!is_core && (strstr(term, "period=") || strstr(term, "freq=") || strstr(term, "graph=")) &&
        !strstr(term, "event="))
        *slash = '\0';
    return name;
}

static measure_id make_measure(struct event_names *names, struct store *store, const char *name)
{
    AUTO_FREE char *copy = xstrdup(name);
    cut_modifiers(copy);
    const char *plain = plain_name(copy);
    bool is_clock = !strcmp(plain, "cpu-clock") || !strcmp(plain, "task-clock");
    if (!*plain)
        plain = name;

    /* Only the same event on another kind of core may share a metric. */
    const char *event = is_on_one_kind_of_core(name) ? strchr(name, '/') : NULL;
    text_id mine = text_intern(store, event ? event : name);
    text_id wanted = text_intern(store, is_clock ? METRIC_CPU : plain);
    struct map_entry *owner = map_insert(&names->owners, wanted);
    if (!owner->value)
        owner->value = mine;
    const char *chosen = owner->value == mine ? text_at(store, wanted) : name;
    bool is_time = is_clock || !strcmp(plain, "offcpu-time");
    return measure_of_metric(
        store,
        metric_named(store, chosen, is_time ? UNIT_NANOSECONDS : UNIT_COUNT, QUALITY_SAMPLED));
}

measure_id event_names_measure(struct event_names *names, struct store *store, const char *name)
{
    struct map_entry *entry = map_insert(&names->measures, text_intern(store, name));
    if (!entry->value)
        entry->value = make_measure(names, store, name);
    return (measure_id)entry->value;
}

void event_names_free(struct event_names *names)
{
    map_free(&names->measures);
    map_free(&names->owners);
}
