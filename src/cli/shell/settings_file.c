#include "cli/shell/settings_file.h"

#include "cli/shell/setting.h"

#include <string.h>

const struct option_group settings_option_group = {
    "Saved settings",
    (const struct option_spec[]){
        {"settings", 0, OPTION_PATH, 0, "FILE",
         .help =
             "Measure what 'save' in dwell shell wrote to this file. Other options override it"},
        {0},
    },
};

static void write_choice(const struct choice *choice, const char *kind, struct buffer *text)
{
    if (!choice->names.count && !choice->lines.count)
        buffer_printf(text, "select %s all\n", kind);
    vector_for_each (name, &choice->names) {
        buffer_printf(text, "select %s in ", kind);
        shell_quote(text, *name);
        buffer_append_byte(text, '\n');
    }
    vector_for_each (range, &choice->lines) {
        AUTO(buffer_free) struct buffer place = {0};
        buffer_printf(&place, "%s%s%u", range->file ? range->file : "", range->file ? ":" : "",
                      range->first);
        if (range->last != range->first)
            buffer_printf(&place, "-%u", range->last);
        buffer_printf(text, "select %s at ", kind);
        shell_quote(text, buffer_text(&place));
        buffer_append_byte(text, '\n');
    }
}

void settings_write(const struct plan *plan, struct buffer *text)
{
    for (enum region_kind kind = 0; kind < REGION_KIND_COUNT; kind++)
        if (plan_selects(plan, kind))
            write_choice(&plan->choices[kind], region_kind_names[kind], text);
    buffer_append_text(text, "collect");
    for (enum collected what = 0; what < COLLECT_COUNT; what++)
        if (plan_collects(plan, what))
            buffer_printf(text, " %s", collected_names[what]);
    if (plan->events) {
        buffer_append_byte(text, ' ');
        shell_quote(text, plan->events);
    }
    buffer_append_byte(text, '\n');
    for (const struct option_spec *option = plan_option_group.options; option->name; option++) {
        AUTO_FREE char *value = option_value(option, plan);
        if (value)
            buffer_printf(text, "set %s %s\n", option->name, value);
    }
}

struct error *settings_obey(void *plan, const struct shell_line *line)
{
    char *const *words = line->words.items;
    if (line->input || line->output)
        return error_new("a settings file cannot hold < or >");
    if (!strcmp(*words, "select"))
        return plan_select(plan, words + 1);
    if (!strcmp(*words, "deselect"))
        return plan_deselect(plan, words + 1);
    if (!strcmp(*words, "collect"))
        return plan_collect(plan, words + 1);
    if (strcmp(*words, "set") != 0)
        return error_new("a settings file holds only select, deselect, collect and set, not '%s'",
                         *words);
    if (line->words.count < 2 || line->words.count > 3)
        return error_new("set takes a name and a value");
    return plan_set(plan, words[1], words[2]);
}

/* Lines are known only once there is a profile, so with them all functions are counted. */
static char *counted_functions(const struct plan *plan)
{
    AUTO(vector_free) struct VECTOR(char *) names = {0};
    for (enum region_kind kind = 0; kind < REGION_KIND_COUNT; kind++) {
        const struct choice *choice = &plan->choices[kind];
        if (kind == REGION_PARALLEL || !plan_selects(plan, kind))
            continue;
        if (!choice->names.count || choice->lines.count)
            return NULL;
        vector_for_each (name, &choice->names)
            vector_push(&names, *name);
    }
    return names.count ? names_pattern(names.items, names.count) : NULL;
}

static char *counted_kinds(const struct plan *plan)
{
    bool loops = plan_selects(plan, REGION_LOOP), blocks = plan_selects(plan, REGION_BLOCK);
    bool calls = plan_selects(plan, REGION_ROUTINE) || (!loops && !blocks);
    AUTO_FREE char *list =
        xformat("%s%s%s", calls ? ",calls" : "", loops ? ",loops" : "", blocks ? ",blocks" : "");
    return xstrdup(list + 1);
}

struct error *settings_apply(const char *path, struct saved_settings *saved,
                             struct recording_options *options)
{
    const struct plan *plan = &saved->plan;
    if (!path)
        return NULL;
    TRY(shell_read_script(path, settings_obey, &saved->plan, NULL));
    saved->counted = counted_kinds(plan);
    saved->functions = counted_functions(plan);

    options->recorder.frequency =
        options->recorder.frequency ? options->recorder.frequency : plan->frequency;
    options->recorder.source = options->recorder.source ? options->recorder.source : plan->source;
    options->locks |= plan->locks;
    /* The wall time of a parallel region needs its waits. */
    options->recorder.no_waits |= !plan_collects(plan, COLLECT_WALL_CLOCK) && !options->locks &&
                                  !plan_selects(plan, REGION_PARALLEL);
    if (!options->counters.events && plan_collects(plan, COLLECT_EVENTS))
        options->counters.events = plan->events ? plan->events : USUAL_EVENTS;
    options->calls.enabled |=
        plan_collects(plan, COLLECT_COUNTS) && options->recorder.command &&
        (plan_selects(plan, REGION_ROUTINE) || plan_collects(plan, COLLECT_CALL_GRAPH));
    if (!options->calls.in && options->calls.enabled)
        options->calls.in = saved->functions;
    return NULL;
}

void saved_settings_free(struct saved_settings *saved)
{
    plan_free(&saved->plan);
    free(saved->counted);
    free(saved->functions);
}
