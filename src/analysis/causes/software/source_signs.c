#include "analysis/causes/software/source_signs.h"

#include "analysis/causes/software/libraries.h"
#include "analysis/causes/software/passage.h"
#include "base/text/lines.h"

#include <ctype.h>

/* In lines. */
enum {
    LONGEST_SEARCH = 8,
    BEFORE_LIST = 2,
    BEFORE_SORT = 3,
    AFTER_SORT = 10,
};

/* The operand that ends there, such as what a method is called on. */
static struct stretch receiver(const char *line, const char *dot)
{
    const char *at = dot;
    for (int depth = 0; at > line; at--) {
        depth += !!strchr(")]", at[-1]) - !!strchr("([", at[-1]);
        if (depth < 0 || (!depth && !isalnum((unsigned char)at[-1]) && !strchr("_.([", at[-1])))
            break;
    }
    return (struct stretch){at, dot};
}

/* Whether the last argument is a number such as 2.2, which no product or square root replaces. */
static bool is_fractional(struct stretch arguments)
{
    const char *last = arguments.end;
    while (last > arguments.start && last[-1] != ',')
        last--;
    double halves = 2 * strtod(last, NULL);
    return memchr(last, '/', (size_t)(arguments.end - last)) ||
           (halves > -1e6 && halves < 1e6 && halves != (int)halves);
}

/* Returns whether nothing shows that the arguments recur. */
static bool read_arguments(struct source_signs *signs, const struct passage *passage,
                           struct stretch arguments)
{
    unsigned on = 0;
    for (int i = 0; i < passage->loop_count; i++) {
        on = passage_dependence(passage, passage->loops[i], arguments);
        signs->has_same_arguments |= !(on & (ON_COUNTER | ON_STATE | ON_CALL));
    }
    /* Mere counters allow a table or a recurrence, and so does a byte that is scaled to 1. */
    return on & (ON_ARRAY | ON_STATE) && !mentions(passage->lines[PASSAGE_MIDDLE], "255");
}

static void read_maths(struct source_signs *signs, const struct passage *passage, const char *line)
{
    unsigned calls = 0, fresh = 0;
    for (struct stretch name = next_name(line); *name.start; name = next_name(name.end)) {
        AUTO_FREE char *called = xstrndup(name.start, (size_t)(name.end - name.start));
        if (*name.end != '(' || !name_is_maths(called))
            continue;
        struct stretch arguments = bracketed(name.end);
        signs->has_fractional_power |= text_starts_with(called, "pow") && is_fractional(arguments);
        if (name.start > line && name.start[-1] == '.')
            arguments.start = receiver(line, name.start - 1).start;
        calls++;
        fresh += read_arguments(signs, passage, arguments);
    }
    for (const char *at = line; passage->is_fortran && (at = strstr(at, "**")); at += 2) {
        if (!is_fractional((struct stretch){at + 2, at + 2}))
            continue;
        signs->has_fractional_power = true;
        calls++;
        fresh += read_arguments(signs, passage, receiver(line, at));
    }
    signs->has_new_arguments = calls && fresh == calls && !signs->has_same_arguments;
}

/* The container in sort(items.begin(), ...), qsort(items, ...) or items.sort(). */
static struct stretch sorted_container(const char *line)
{
    const char *call = strstr(line, "sort");
    if (!call)
        return next_name("");
    return next_name(call > line && call[-1] == '.' ? receiver(line, call - 1).start
                                                    : call + strcspn(call, "("));
}

static bool has_name(const char *line, struct stretch name)
{
    return stretch_has_name((struct stretch){line, line + strlen(line)}, name);
}

/* Only a copy into it may come before the sort, and only reads of single items after. */
static bool sorts_same_items(const struct passage *passage, struct stretch items)
{
    struct source_loop loop = passage->loops[0];
    if (!passage->loop_count || !*items.start || passage_dependence(passage, loop, items))
        return false;
    for (int i = loop.first; i <= loop.last; i++) {
        const char *line = passage->lines[i];
        struct stretch target = {line, line + strcspn(line, "=")};
        bool is_harmless = i < PASSAGE_MIDDLE ? *target.end && stretch_has_name(target, items)
                                              : *target.end && !is_loop_header(line);
        if (i != PASSAGE_MIDDLE && has_name(line, items) && !is_harmless)
            return false;
    }
    /* A comparison that captures something may give another order each time. */
    return !mentions(passage->lines[PASSAGE_MIDDLE], "[&|[=|_by|qsort");
}

static bool uses_part_of_order(const struct passage *passage, struct stretch items)
{
    bool uses_part = false;
    for (int i = PASSAGE_MIDDLE + 1; i <= PASSAGE_MIDDLE + AFTER_SORT; i++) {
        const char *line = passage->lines[i], *bound = strstr(line, "< ") ?: strstr(line, "..");
        if (*line == '}')
            break;
        bool is_cut = mentions(line, "resize(|truncate(|.take(|begin() + |[..");
        bool is_short =
            mentions(line, "min(|&&|< k|< K|..k|..K|top|TOP") ||
            (bound && isdigit((unsigned char)bound[2]) && strtol(bound + 2, NULL, 10) <= 100);
        if (mentions(line, "unique(|dedup|_bound(|binary_search|bsearch") ||
            (is_loop_header(line) && !is_cut && !is_short))
            return uses_part && !has_name(line, items);
        if (is_cut)
            return true;
        uses_part |= has_name(line, items) && mentions(line, "[|.front(|.back(|.first(|.last(");
    }
    return uses_part;
}

static void read_sort(struct source_signs *signs, const struct passage *passage, const char *line)
{
    struct stretch items = sorted_container(line);
    size_t depth = strspn(line, " \t");
    for (int i = -BEFORE_SORT; i <= BEFORE_SORT; i++) {
        const char *near = passage->lines[PASSAGE_MIDDLE + i];
        bool is_beside = strspn(near, " \t") == depth && !is_loop_header(near) &&
                         (!*items.start || has_name(near, items));
        signs->adds_or_takes_item |=
            is_beside && (i < 0 ? *items.start && mentions(near, ".push|.emplace|++] =")
                                : mentions(near, ".pop|remove(") ||
                                      (mentions(near, ".erase(") && !mentions(near, "end()")));
    }
    signs->sorts_same_items = sorts_same_items(passage, items);
    signs->uses_part_of_order = uses_part_of_order(passage, items);
}

/* A short loop over all items, which ends at one that equals a variable. One that probes a hash
 * table wraps its index around. */
static bool is_search(const struct passage *passage, struct source_loop loop)
{
    bool compares = false, leaves = false;
    int lines = 0;
    for (int i = loop.first; i <= loop.last; i++) {
        const char *line = passage->lines[i], *equals = strstr(line, "== ");
        lines += !!*next_name(line).start;
        if (mentions(line, " % | & |mod(|while|loop|+=") ||
            (i > loop.first && is_loop_header(line)))
            return false;
        compares |= equals && mentions(line, "if") && !isdigit((unsigned char)equals[3]) &&
                    !isupper((unsigned char)equals[3]) && !mentions(equals, "== '|== -|== null");
        /* A mere way out has no instructions, and so its line may not have been kept. */
        bool opens_nothing =
            equals && !*passage->lines[i + (i < PASSAGE_LINES - 1)] && !strchr(equals, ';');
        leaves |= compares && (opens_nothing || mentions(line, "return|break|exit"));
    }
    return leaves && lines <= LONGEST_SEARCH;
}

/* A loop that does nothing but step and compare. A list that starts in an array is a hash table's
 * bucket, and so may be short. */
static bool walks_list(const struct passage *passage, struct source_loop loop)
{
    bool steps = false;
    for (int i = GREATER(loop.first - BEFORE_LIST, 0); i <= loop.last; i++) {
        const char *line = passage->lines[i];
        if (mentions(line, "[|hash|bucket") ||
            (i > loop.first && *next_name(line).start &&
             !mentions(line, "==|next;|return|break")) ||
            (i >= loop.first && mentions(line, "+=|free(")))
            return false;
        steps |= i >= loop.first && mentions(line, "->next;|->next)");
    }
    return steps && loop.last - loop.first < LONGEST_SEARCH;
}

static void read_repeated_call(struct source_signs *signs, const struct passage *passage,
                               const char *line)
{
    struct source_loop loop = passage->loops[0];
    /* A call that opens its statement is made for what it does, and not for its value. */
    for (struct stretch name = next_name(next_name(line).end); *name.start && !signs->is_call;
         name = next_name(name.end)) {
        struct stretch arguments = *name.end == '(' ? bracketed(name.end) : next_name("");
        struct stretch first = next_name(arguments.start);
        if (first.start < arguments.end && *first.end && strchr(",).", *first.end) &&
            !passage_dependence(passage, loop, arguments) &&
            passage_goes_through(passage, loop, first) && !text_starts_with(name.start, "size("))
            snprintf(signs->repeated_call, sizeof signs->repeated_call, "%.*s",
                     (int)(name.end - name.start), name.start);
    }
}

/* Whether a line has the form a = [a, ...]. */
static bool appends_to_itself(const char *line)
{
    const char *list = strchr(line, '[') ?: strstr(line, "(/"), *sign = strchr(line, '=');
    return list && sign && sign < list &&
           stretch_has_name((struct stretch){line, sign}, next_name(list));
}

static void read_fortran(struct source_signs *signs, const char *line)
{
    const char *unit = strchr(line, '(');
    signs->is_fortran = true;
    signs->is_call = text_starts_with(next_name(line).start, "call ");
    signs->is_formatted = (mentions(line, "print") || !unit || unit[strcspn(unit, ",)")] != ')') &&
                          !mentions(line, "rec=|pos=");
    signs->names_allocation = mentions(line, "allocate|::|subroutine|function");
    signs->appends_to_itself = appends_to_itself(line);
}

struct source_signs source_signs_at(struct code_index *code, const struct site *site)
{
    AUTO(passage_free) struct passage passage = {0};
    if (!passage_read(&passage, code, site))
        return (struct source_signs){0};
    const char *line = passage.lines[PASSAGE_MIDDLE];
    struct source_signs signs = {
        .is_at_hand = true,
        .names_search =
            mentions(line, "find|contains|any|none_of|position|count(|remove(|search") &&
            !mentions(line, "')"),
        .orders_texts = mentions(line, ") < 0|) > 0|) <= 0|) >= 0|)<0|)>0") ||
                        (mentions(line, " = str| = memcmp|return str") && !mentions(line, "== 0")),
        .is_in_search = passage.loop_count && is_search(&passage, passage.loops[0]),
        .walks_list = passage.loop_count && walks_list(&passage, passage.loops[0]),
        .appends_range =
            mentions(line, "insert(") && mentions(line, "end(),") && !mentions(line, "bound("),
        .is_for_each = is_loop_header(line) && mentions(line, ".size()|.len()| : | in &|.iter"),
        .takes_nth = mentions(line, ".nth("),
    };
    if (passage.is_fortran)
        read_fortran(&signs, line);
    read_maths(&signs, &passage, line);
    read_sort(&signs, &passage, line);
    if (passage.loop_count)
        read_repeated_call(&signs, &passage, line);
    return signs;
}
