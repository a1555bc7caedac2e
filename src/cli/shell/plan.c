#include "cli/shell/plan.h"

#include "arch/perf_registers.h"
#include "base/text/lines.h"
#include "cli/shell/setting.h"

#include <ctype.h>

const char *const region_kind_names[] = {"routine", "loop", "pregion", "block"};
const char *const collected_names[] = {"cpu", "wall_clock", "counts", "call_graph", "events"};

const struct option_group plan_option_group = {
    "How to measure",
    (const struct option_spec[]){
        {"frequency", 0, OPTION_NUMBER, offsetof(struct plan, frequency), "HZ",
         .help = "Samples a second", .minimum = 1, .maximum = 50000},
        {"source", 0, OPTION_TEXT, offsetof(struct plan, source), "SOURCE",
         .help = "Sample by perf or by ptrace", .choice = record_source_name},
        {"locks", 0, OPTION_FLAG, offsetof(struct plan, locks), .help = "Find who holds each lock"},
        {0},
    },
};

static void choice_free(struct choice *choice)
{
    vector_for_each (range, &choice->lines)
        free(range->file);
    vector_free(&choice->lines);
    strings_free(&choice->names);
    *choice = (struct choice){0};
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < REGION_KIND_COUNT; i++)
        choice_free(&plan->choices[i]);
    free(plan->events);
    *plan = (struct plan){0};
}

/* A plural is understood too. Returns `count` for no match. */
static size_t find_name(const char *const *names, size_t count, const char *word)
{
    size_t i = 0;
    while (i < count && !(word && text_starts_with(word, names[i]) &&
                          (!word[strlen(names[i])] || !strcmp(word + strlen(names[i]), "s"))))
        i++;
    return i;
}

struct error *region_kind_find(const char *word, enum region_kind *kind)
{
    *kind = find_name(region_kind_names, REGION_KIND_COUNT, word);
    if (*kind != REGION_KIND_COUNT)
        return NULL;
    return word ? error_new("'%s' is none of routine, loop, pregion and block", word)
                : error_new("say which: routine, loop, pregion or block");
}

/* Commas separate too, except within the brackets of a C++ name. */
static void split_items(char *const *words, struct strings *items)
{
    for (; *words; words++) {
        int depth = 0;
        for (const char *start = *words, *at = start;; at++) {
            depth += (*at == '(' || *at == '<') - (depth > 0 && (*at == ')' || *at == '>'));
            if (*at && (*at != ',' || depth))
                continue;
            if (at > start)
                vector_push(items, xstrndup(start, (size_t)(at - start)));
            if (!*at)
                break;
            start = at + 1;
        }
    }
}

static bool take_line_number(const char **at, uint32_t *number)
{
    char *end;
    if (!isdigit((unsigned char)**at))
        return false;
    unsigned long long value = strtoull(*at, &end, 10);
    *at = end;
    *number = (uint32_t)value;
    return value >= 1 && value <= UINT32_MAX;
}

static struct error *add_lines(struct choice *choice, const char *item)
{
    const char *colon = strrchr(item, ':'), *at = colon ? colon + 1 : item;
    struct line_range range = {0};
    bool is_valid = colon != item && take_line_number(&at, &range.first);
    range.last = range.first;
    if (is_valid && *at == '-') {
        at++;
        is_valid = take_line_number(&at, &range.last);
    }
    if (!is_valid || *at || range.last < range.first)
        return error_new("'%s' is no line or range of lines, such as 40, 40-60 or solve.c:40",
                         item);
    range.file = colon ? xstrndup(item, (size_t)(colon - item)) : NULL;
    vector_push(&choice->lines, range);
    return NULL;
}

static struct error *read_choice(char *const *words, struct choice *choice)
{
    if (!*words || (!strcmp(*words, "all") && !words[1]))
        return NULL;
    bool by_lines = !strcmp(*words, "at");
    if (!by_lines && strcmp(*words, "in") != 0)
        return error_new("after the kind comes 'all', 'in NAMES' or 'at LINES', not '%s'",
                         words[!strcmp(*words, "all")]);
    AUTO(strings_free) struct strings items = {0};
    split_items(words + 1, &items);
    if (!items.count)
        return error_new("'%s' needs %s after it", *words, by_lines ? "lines" : "function names");
    vector_for_each (item, &items) {
        if (by_lines)
            TRY(add_lines(choice, *item));
        else
            vector_push(&choice->names, TAKE(*item));
    }
    return NULL;
}

/* A list adds to an earlier list, and narrows an earlier "all". */
struct error *plan_select(struct plan *plan, char *const *words)
{
    enum region_kind kind;
    AUTO(choice_free) struct choice more = {0};
    TRY(region_kind_find(*words, &kind));
    TRY(read_choice(words + 1, &more));
    struct choice *choice = &plan->choices[kind];
    if (!more.names.count && !more.lines.count)
        choice_free(choice);
    choice->is_selected = true;
    vector_for_each (name, &more.names)
        vector_push(&choice->names, TAKE(*name));
    vector_for_each (range, &more.lines)
        vector_push(&choice->lines,
                    (struct line_range){TAKE(range->file), range->first, range->last});
    return NULL;
}

struct error *plan_deselect(struct plan *plan, char *const *words)
{
    enum region_kind kind = REGION_KIND_COUNT;
    if (*words && strcmp(*words, "all") != 0)
        TRY(region_kind_find(*words, &kind));
    if (*words && words[1] && (strcmp(words[1], "all") != 0 || words[2]))
        return error_new("deselect takes only a kind. Select again what is to stay");
    for (enum region_kind each = 0; each < REGION_KIND_COUNT; each++)
        if (each == kind || kind == REGION_KIND_COUNT)
            choice_free(&plan->choices[each]);
    return NULL;
}

static struct error *not_collectable(const char *word)
{
    return error_new("%s%s%s cpu, wall_clock, counts, call_graph or events [LIST]",
                     word ? "'" : "say what to collect:", word ? word : "",
                     word ? "' cannot be collected; there are" : "");
}

struct error *plan_collect(struct plan *plan, char *const *words)
{
    bool collects[COLLECT_COUNT] = {0};
    const char *events = NULL;
    for (bool follows_events = false; *words; words++) {
        AUTO(strings_free) struct strings items = {0};
        split_items((char *[]){*words, NULL}, &items);
        if (follows_events && items.count &&
            find_name(collected_names, COLLECT_COUNT, items.items[0]) == COLLECT_COUNT) {
            events = *words;
            follows_events = false;
            continue;
        }
        vector_for_each (item, &items) {
            enum collected what = find_name(collected_names, COLLECT_COUNT, *item);
            if (what == COLLECT_COUNT)
                return not_collectable(*item);
            collects[what] = true;
            follows_events = what == COLLECT_EVENTS;
        }
    }
    if (!memchr(collects, true, sizeof collects))
        return not_collectable(NULL);
    memcpy(plan->collects, collects, sizeof collects);
    free(plan->events);
    plan->events = events ? xstrdup(events) : NULL;
    return NULL;
}

struct error *plan_set(struct plan *plan, const char *name, const char *value)
{
    const struct option_spec *option = option_find(&plan_option_group, name);
    if (!option)
        return error_new("'%s' is none of the settings frequency, source and locks", name);
    TRY(option_change(option, plan, value));
    /* The plan outlives the line. */
    for (size_t i = 0; plan->source && record_source_name(i); i++)
        if (!strcmp(plan->source, record_source_name(i)))
            plan->source = record_source_name(i);
    return NULL;
}

bool plan_selects(const struct plan *plan, enum region_kind kind)
{
    bool any = false;
    for (size_t i = 0; i < REGION_KIND_COUNT; i++)
        any |= plan->choices[i].is_selected;
    return any ? plan->choices[kind].is_selected : kind == REGION_ROUTINE;
}

bool plan_collects(const struct plan *plan, enum collected what)
{
    bool any = memchr(plan->collects, true, sizeof plan->collects);
    return any ? plan->collects[what] : what == COLLECT_CPU || what == COLLECT_WALL_CLOCK;
}

bool plan_counts_apart(const struct plan *plan)
{
    bool needs_simulator = plan_selects(plan, REGION_LOOP) || plan_selects(plan, REGION_BLOCK) ||
                           machine_native() != MACHINE_X86_64;
    bool needs_perf =
        plan_collects(plan, COLLECT_EVENTS) || (plan->source && !strcmp(plan->source, "perf"));
    return plan_collects(plan, COLLECT_COUNTS) && (needs_simulator || needs_perf);
}

/* A name stands for its overloads and for the compiler's clones too. */
char *names_pattern(char *const *names, size_t count)
{
    struct buffer pattern = {0};
    buffer_append_text(&pattern, "^(");
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(&pattern, i ? "|" : "");
        for (const char *at = names[i]; *at; at++)
            buffer_printf(&pattern, "%s%c",
                          *at == '*'                    ? "."
                          : strchr(".[\\()+?{|^$", *at) ? "\\"
                                                        : "",
                          *at);
    }
    buffer_append_text(&pattern, ")([(.].*| \\[.*)?$");
    return buffer_take_text(&pattern);
}

static bool is_same_file(const char *path, const char *given)
{
    return text_ends_with(path, given) &&
           (strlen(path) == strlen(given) || path[strlen(path) - strlen(given) - 1] == '/');
}

bool choice_meets_lines(const struct choice *choice, const char *file, uint32_t first,
                        uint32_t last)
{
    vector_for_each (range, &choice->lines)
        if (last >= range->first && first <= range->last &&
            (!range->file || is_same_file(file, range->file)))
            return true;
    return false;
}
