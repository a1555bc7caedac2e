#include "analysis/causes/software/source/algorithms.h"

#include "base/text/lines.h"

/* In lines. */
enum {
    LONGEST_LOOP = 8,
    AFTER_SCAN = 6,
};

static bool is_subscripted(const struct passage *passage, struct stretch name)
{
    return *name.end == (passage->is_fortran ? '(' : '[');
}

/* The array of a line that only moves one of its items, as a[j + 1] = a[j] and swap(a[i], a[j]) do;
 * empty for any other line. */
static struct stretch moved_array(const struct passage *passage, const char *line)
{
    const char *swap = strstr(line, "swap(");
    if (swap)
        return next_name(swap > line && swap[-1] == '.' ? operand_before(line, swap - 1).start
                                                        : swap + strlen("swap"));
    struct stretch array = next_name(line);
    const char *sign = is_subscripted(passage, array) ? bracketed(array.end).end : "";
    struct stretch source = next_name(sign);
    if (!*sign || !text_starts_with(sign + 1, " = ") || !is_subscripted(passage, source) ||
        !stretch_has_name(array, source))
        return next_name("");
    const char *rest = bracketed(source.end).end;
    return *rest && (!rest[1] || rest[1] == ';') ? array : next_name("");
}

/* The most items of an array that one condition in the loop puts in order. */
static int count_compared(const struct passage *passage, struct source_loop loop,
                          struct stretch array)
{
    int most = 0;
    for (int i = loop.first; i <= loop.last; i++) {
        const char *line = passage->lines[i];
        int count = 0;
        for (struct stretch name = next_name(line); *name.start && !mentions(line, "swap(");
             name = next_name(name.end))
            count += is_subscripted(passage, name) && stretch_has_name(array, name);
        most = mentions(line, " < | > | <= | >= |.gt.|.lt.") ? GREATER(most, count) : most;
    }
    return most;
}

/* Whether the inner loop's range begins or ends where the outer loop is. */
static bool is_triangular(const struct passage *passage)
{
    return passage->loop_count > 1 &&
           passage_dependence(passage, passage->loops[1],
                              loop_bounds(passage->lines[passage->loops[0].first])) &
               ON_COUNTER;
}

static enum algorithm read_moves(const struct passage *passage)
{
    struct source_loop loop = passage->loops[0];
    struct stretch array = next_name("");
    bool is_to_neighbour = false;
    int statements = 0;
    for (int i = loop.first; i <= loop.last; i++) {
        const char *line = passage->lines[i];
        statements += i > loop.first && *next_name(line).start;
        if (*moved_array(passage, line).start) {
            array = moved_array(passage, line);
            is_to_neighbour |= mentions(line, "+ 1]|- 1]|+1]|-1]|+ 1)|- 1)|+1)|-1)|+ 1,|- 1,");
        }
    }
    if (!*array.start || statements >= LONGEST_LOOP)
        return ALGORITHM_NONE;
    int compared = count_compared(passage, loop, array);
    if (!compared)
        return is_to_neighbour && statements == 1 && !passage->is_fortran ? ALGORITHM_SHIFT
                                                                          : ALGORITHM_NONE;
    return (is_to_neighbour ? passage->loop_count > 1 : compared > 1 && is_triangular(passage))
               ? ALGORITHM_QUADRATIC_SORT
               : ALGORITHM_NONE;
}

/* A short loop for the least item among those not yet taken: if (!done[v] && cost[v] < least). */
static bool picks_least_left(const struct passage *passage)
{
    struct source_loop loop = passage->loops[0];
    for (int i = loop.first; i <= loop.last; i++) {
        const char *line = passage->lines[i], *negation = strstr(line, "!");
        if (negation && next_name(negation).start == negation + 1 &&
            *next_name(negation).end == '[' && mentions(line, "&&") && mentions(line, "] <") &&
            !mentions(line, "+ "))
            return loop.last - loop.first < LONGEST_LOOP;
    }
    return false;
}

/* A short loop for the place of the least item, as by if (a[j] < a[best]) best = j, after which
 * that item is changed or removed. */
static bool takes_least(const struct passage *passage)
{
    struct source_loop loop = passage->loops[0];
    struct stretch array = next_name(""), place = array,
                   counter = loop_counter(passage->lines[loop.first]);
    if (loop.last - loop.first >= AFTER_SCAN)
        return false;
    for (int i = loop.first + 1; i <= loop.last; i++) {
        const char *line = passage->lines[i];
        bool compares = mentions(line, "if ") && mentions(line, " < | > | <= | >= ") &&
                        !mentions(line, " + | * | - ");
        for (struct stretch name = next_name(line); *name.start; name = next_name(name.end)) {
            struct stretch next = next_name(name.end);
            if (compares && !*array.start && passage_goes_through(passage, loop, name))
                array = name;
            if (text_starts_with(name.end, " = ") && stretch_has_name(counter, next) &&
                strchr(";,", *next.end))
                place = name;
        }
    }
    for (int i = loop.last + 1;
         *array.start && *place.start && i <= loop.last + AFTER_SCAN && i < PASSAGE_LINES; i++) {
        const char *line = passage->lines[i];
        for (struct stretch name = next_name(line); *name.start && has_name(line, place);
             name = next_name(name.end))
            if (stretch_has_name(array, name) &&
                (passage_changes(passage, line, name) || mentions(line, "swap")))
                return true;
    }
    return false;
}

/* Whether arguments are a step from the caller's, as n - 1 is, and not a half or a child of them.
 */
static bool steps_back(struct stretch arguments)
{
    AUTO_FREE char *text = xstrndup(arguments.start, (size_t)(arguments.end - arguments.start));
    return mentions(text, " - |-1|-2| + 1|+1") && !mentions(text, "/|*|>>|->|mid|left|right");
}

/* A function that stores nothing, and calls itself twice or more with such arguments. */
static bool recomputes(const struct passage *passage)
{
    const char *header = passage->lines[passage->function];
    struct stretch function = next_name(header);
    while (*function.start && *function.end != '(')
        function = next_name(function.end);
    size_t depth = strspn(header, " \t");
    int calls = 0;
    for (int i = passage->function + 1; *function.start && i < PASSAGE_LINES; i++) {
        const char *line = passage->lines[i];
        if ((strspn(line, " \t") == depth && line[depth] == '}') || mentions(line, "end function"))
            break;
        if (mentions(line, "] = |] +=|]++|) = |.insert|.push|.emplace|swap|print"))
            return false;
        for (struct stretch name = next_name(line); *name.start; name = next_name(name.end)) {
            if (*name.end != '(' || !stretch_has_name(function, name))
                continue;
            /* A call that opens its statement is made for what it does, but for Rust's last. */
            if (!steps_back(bracketed(name.end)) ||
                (name.start == next_name(line).start &&
                 text_starts_with(bracketed(name.end).end, ");")))
                return false;
            calls++;
        }
    }
    return calls > 1;
}

/* A loop of eight turns that shifts a value by one place in each, and touches no array. */
static bool goes_bit_by_bit(const struct passage *passage)
{
    struct source_loop loop = passage->loops[0];
    bool shifts = false;
    for (int i = loop.first; i <= loop.last; i++) {
        const char *line = passage->lines[i];
        if (mentions(line, "[|*"))
            return false;
        shifts |= mentions(line, ">> 1 |>> 1)|>> 1;|>>= 1;|<< 1 |<< 1)|<< 1;|<<= 1;");
    }
    return shifts && loop.last - loop.first < LONGEST_LOOP &&
           mentions(passage->lines[loop.first], "< 8;|0..8 ");
}

enum algorithm algorithm_find(const struct passage *passage)
{
    if (!passage->loop_count)
        return passage->function && recomputes(passage) ? ALGORITHM_RECOMPUTATION : ALGORITHM_NONE;
    if (goes_bit_by_bit(passage))
        return ALGORITHM_BIT_BY_BIT;
    if (takes_least(passage))
        return is_triangular(passage) ? ALGORITHM_QUADRATIC_SORT : ALGORITHM_TAKE_LEAST;
    return picks_least_left(passage) ? ALGORITHM_TAKE_LEAST : read_moves(passage);
}
