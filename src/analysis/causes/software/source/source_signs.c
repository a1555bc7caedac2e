#include "analysis/causes/software/source/source_signs.h"

#include "analysis/causes/software/libraries.h"
#include "base/text/lines.h"

#include <ctype.h>

/* In lines. */
enum {
    LONGEST_SEARCH = 8,
    BEFORE_LIST = 2,
    BEFORE_SORT = 3,
    AFTER_SORT = 10,
};

/* The container in sort(items.begin(), ...), qsort(items, ...) or items.sort(). */
static struct stretch sorted_container(const char *line)
{
    const char *call = strstr(line, ".sort") ?: strstr(line, "sort");
    if (!call)
        return next_name("");
    return next_name(*call == '.' ? operand_before(line, call).start : call + strcspn(call, "("));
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
        if (text_starts_with(next_name(line).start, "return *"))
            return true;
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

/* Whether what follows == or != is a variable, and no constant. */
static bool is_key(const char *operator)
{
    const char *operand = operator+ 2 +(operator[2] == ' ');
    return !isdigit((unsigned char)*operand) && !isupper((unsigned char)*operand) &&
           !strchr("'-\"", *operand) && !text_starts_with(operand, "null");
}

/* As in a[j] == b[i], where the loop stores nothing, and so fills no table of partial results. */
static bool pairs_items(const struct passage *passage, struct stretch inner, struct stretch outer)
{
    struct source_loop loop = passage->loops[0];
    for (int i = loop.first; i <= loop.last; i++)
        if (mentions(passage->lines[i], "] = |) = |else"))
            return false;
    return passage->loop_count > 1 &&
           passage_dependence(passage, passage->loops[1], inner) == (ON_ARRAY | ON_INNER_COUNTER) &&
           passage_dependence(passage, passage->loops[1], outer) == (ON_ARRAY | ON_COUNTER);
}

/* One side is the loop's item or a member of it, and the other stays the same: a join. */
static bool matches_record(const struct passage *passage, struct source_loop loop, const char *line,
                           const char *equals)
{
    struct stretch sides[] = {operand_before(line, equals - (equals > line && equals[-1] == ' ')),
                              {equals, equals + strcspn(equals, ")&|{")}};
    for (int i = 0; i < 2; i++)
        if ((memchr(sides[i].start, '.', (size_t)(sides[i].end - sides[i].start)) ||
             pairs_items(passage, sides[i], sides[!i])) &&
            passage_dependence(passage, loop, sides[i]) & ON_COUNTER &&
            !(passage_dependence(passage, loop, sides[!i]) & (ON_COUNTER | ON_STATE)))
            return true;
    return false;
}

/* A short loop over all items, which picks those that equal a variable. One that probes a hash
 * table wraps its index around. */
static bool is_search(const struct passage *passage, struct source_loop loop)
{
    const char *header = passage->lines[loop.first], *differs = strstr(header, "] != ");
    bool compares = false, leaves = differs && is_key(differs + 2), joins = false, works = false;
    int lines = 0;
    for (int i = loop.first; i <= loop.last; i++) {
        const char *line = passage->lines[i], *equals = strstr(line, "==");
        lines += !!*next_name(line).start;
        if (mentions(line, " % | & |&= |mod(|loop") || (i > loop.first && is_loop_header(line)))
            return false;
        works |= mentions(line, "+=") || (mentions(line, "while") && !differs);
        bool is_test = equals && is_key(equals);
        joins |= is_test && lines <= 2 && mentions(line, "if") && !mentions(header, "while") &&
                 matches_record(passage, loop, line, equals);
        compares |= is_test && (mentions(line, "if") || mentions(header, "&& !"));
        /* A mere way out has no instructions, and so its line may not have been kept. */
        bool opens_nothing =
            equals && !*passage->lines[i + (i < PASSAGE_LINES - 1)] && !strchr(equals, ';');
        leaves |= compares && (opens_nothing || mentions(line, "return|break|exit|true") ||
                               mentions(header, "&& !"));
    }
    return (joins || (leaves && !works)) && lines <= LONGEST_SEARCH;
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

/* Whether a line takes the remainder of a mere sum, as (at + 1) % size does, or of one that the
 * lines before it have added to. */
static bool reduces_sum(const struct passage *passage)
{
    const char *line = passage->lines[PASSAGE_MIDDLE], *sign = strstr(line, ") % ");
    struct stretch target = next_name(line);
    for (int i = passage->loops[0].first; passage->loop_count && i < PASSAGE_MIDDLE; i++)
        if (mentions(line, " %= ") && mentions(passage->lines[i], " += ") &&
            stretch_has_name(next_name(passage->lines[i]), target))
            return true;
    if (!sign)
        return false;
    struct stretch sum = operand_before(line, sign + 1);
    size_t size = (size_t)(sum.end - sum.start);
    struct stretch first = next_name(sum.start);
    bool adds_to_itself = stretch_has_name(first, target) && text_starts_with(first.end, " + ");
    return *sum.start == '(' && memchr(sum.start, '+', size) &&
           (adds_to_itself || strcspn(sum.start, "*<^") >= size);
}

/* Whether a remainder goes back into the variable that it was taken of. */
static bool carries_remainder(const char *line)
{
    const char *sign = strstr(line, " = (");
    return mentions(line, " %= ") || (sign && !memchr(line, '[', (size_t)(sign - line)) &&
                                      has_name(sign, next_name(operand_before(line, sign).start)));
}

static bool tests_characters(const struct passage *passage)
{
    int tests = 0;
    for (int i = passage->loops[0].first; passage->loop_count && i <= passage->loops[0].last; i++) {
        if (mentions(passage->lines[i], "switch|match |select "))
            return false;
        tests += mentions(passage->lines[i], "== '|== b'");
    }
    return tests > 1;
}

static bool is_for_each(const char *line)
{
    return is_loop_header(line) && mentions(line, ".size()|.len()| : | in &|.iter");
}

/* A fixed place, as of a field in a record, is near the start. */
static bool takes_nth(const char *line)
{
    const char *call = strstr(line, ".nth(") ?: strstr(line, ".skip(");
    return call && !isdigit((unsigned char)strchr(call, '(')[1]);
}

/* Whether a line has the form a = [a, ...]. */
static bool appends_to_itself(const char *line)
{
    const char *list = strchr(line, '[') ?: strstr(line, "(/"), *sign = strchr(line, '=');
    return list && sign && sign < list &&
           stretch_has_name((struct stretch){line, sign}, next_name(list));
}

/* Whether a line gives a function of the program's a section such as a(i, :), which has gaps. */
static bool passes_row(const char *line)
{
    for (struct stretch name = next_name(line); *name.start; name = next_name(name.end)) {
        struct stretch list = *name.end == '(' ? bracketed(name.end) : next_name("");
        AUTO_FREE char *called = xstrndup(name.start, (size_t)(name.end - name.start)),
                       *arguments = xstrndup(list.start, (size_t)(list.end - list.start));
        if (mentions(arguments, ", :)|,:)") && !name_reduces_array(called) &&
            !name_is_slight(called) && !name_is_maths(called) &&
            !stretch_is_among(name, "any all count merge where matmul"))
            return true;
    }
    return false;
}

static void read_fortran(struct source_signs *signs, const char *line)
{
    const char *unit = strchr(line, '(');
    signs->is_fortran = true;
    signs->is_call = text_starts_with(next_name(line).start, "call ") || passes_row(line);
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
        .confirms_hash = mentions(line, "hash == |== hash") && mentions(line, "&&"),
        .is_in_search = passage.loop_count && is_search(&passage, passage.loops[0]),
        .walks_list = passage.loop_count && walks_list(&passage, passage.loops[0]),
        .appends_range =
            mentions(line, "insert(") && mentions(line, "end(),") && !mentions(line, "bound("),
        .is_for_each = is_for_each(line),
        .is_in_for_each = passage.loop_count && passage.loops[0].first < PASSAGE_MIDDLE &&
                          is_for_each(passage.lines[passage.loops[0].first]),
        .takes_nth = takes_nth(line),
        .tests_characters = tests_characters(&passage),
        .counts_bits = mentions(line, "popcount|popcnt(|.count_ones("),
        .algorithm = algorithm_find(&passage),
        .is_outside_loops = passage.function && !passage.loop_count,
        .reads_middle = passage.loop_count && mentions(line, "[mid|[half|(mid|+ half]"),
        .reduces_sum = reduces_sum(&passage),
        .carries_remainder = carries_remainder(line),
        .repetition = repetition_find(&passage),
    };
    if (passage.is_fortran)
        read_fortran(&signs, line);
    read_sort(&signs, &passage, line);
    return signs;
}
