#include "analysis/causes/software/source/repetition.h"

#include "analysis/causes/software/libraries.h"
#include "analysis/causes/software/source/turns.h"
#include "base/text/lines.h"

static const char *own_line(const struct passage *passage)
{
    return passage->lines[PASSAGE_MIDDLE];
}

static char *stretch_text(struct stretch text)
{
    return xstrndup(text.start, (size_t)(text.end - text.start));
}

/* The arguments of the call that has this name, from its receiver on if it has one. */
static struct stretch inputs_of(const char *line, struct stretch name)
{
    struct stretch inputs = bracketed(name.end);
    if (name.start > line && strchr(".>", name.start[-1]))
        inputs.start = operand_before(line, name.start - 1 - (name.start[-1] == '>')).start;
    return inputs;
}

static enum recurrence recurrence_of(const struct passage *passage, struct stretch expression)
{
    unsigned on = ON_STATE;
    for (int i = 0; i < passage->loop_count; i++) {
        on = passage_dependence(passage, passage->loops[i], expression);
        if (!(on & ON_CHANGE))
            return i ? RECURS_IN_EACH_PASS : RECURS_IN_EACH_TURN;
    }
    bool scales_byte = mentions(own_line(passage), "255");
    return scales_byte || !(on & (ON_ARRAY | ON_STATE | ON_CALL)) ? RECURS_REGULARLY : RECURS_NEVER;
}

/* Its name on the line; empty if that does not call it. */
static struct stretch call_of(const struct passage *passage, const char *called)
{
    struct stretch name = next_name(own_line(passage));
    for (; *name.start; name = next_name(name.end)) {
        AUTO_FREE char *text = stretch_text(name);
        if (*name.end == '(' && text_ends_with(called, text))
            break;
    }
    return name;
}

enum recurrence recurrence_of_arguments(const struct passage *passage, const char *called,
                                        unsigned parameters)
{
    struct stretch name = call_of(passage, called);
    if (!*name.start)
        return RECURS_NEVER;
    enum recurrence least = RECURS_IN_EACH_TURN;
    for (unsigned i = 0; parameters >> i; i++) {
        struct stretch argument = list_item(bracketed(name.end), i);
        if (!(parameters >> i & 1))
            continue;
        enum recurrence own = argument.start ? recurrence_of(passage, argument) : RECURS_NEVER;
        least = LESSER(least, own);
    }
    return least;
}

/* Whether it is a number such as 2.2, which no product or square root replaces. */
static bool is_fractional(struct stretch exponent)
{
    double halves = 2 * strtod(exponent.start, NULL);
    return memchr(exponent.start, '/', (size_t)(exponent.end - exponent.start)) ||
           (halves > -1e6 && halves < 1e6 && halves != (int)halves);
}

static struct maths_call read_maths_call(const struct passage *passage, const char *name,
                                         struct stretch inputs, struct stretch exponent)
{
    struct maths_call call = {.arguments = recurrence_of(passage, inputs)};
    if (!passage->loop_count && passage_parameters(passage, inputs, &call.parameters) &&
        !call.parameters)
        call.arguments = RECURS_IN_EACH_TURN;
    snprintf(call.stem, sizeof call.stem, "%.3s", strcmp(name, "ln") != 0 ? name : "log");
    call.has_fractional_power = !strcmp(call.stem, "pow") &&
                                (is_fractional(exponent) || mentions(own_line(passage), "255"));
    return call;
}

static void read_maths(struct maths_call *calls, const struct passage *passage)
{
    const struct maths_call *end = calls + MOST_MATHS_CALLS;
    const char *line = own_line(passage);
    for (struct stretch name = next_name(line); *name.start && calls < end;
         name = next_name(name.end)) {
        AUTO_FREE char *called = stretch_text(name);
        if (*name.end != '(' || !name_is_maths(called))
            continue;
        struct stretch arguments = bracketed(name.end), second = list_item(arguments, 1);
        *calls++ = read_maths_call(passage, called, inputs_of(line, name),
                                   second.start ? second : arguments);
    }
    for (const char *at = line; passage->is_fortran && calls < end && (at = strstr(at, "**"));
         at += 2) {
        struct stretch inputs = {operand_before(line, at).start, at + 2};
        if (at[2] == '(')
            inputs.end = bracketed(at + 2).end;
        else if (next_name(at).start == at + 2)
            inputs.end = next_name(at).end;
        *calls++ = read_maths_call(passage, "pow", inputs, (struct stretch){at + 2, at + 2});
    }
}

/* Unlike a loop that only repeats a whole job, it reads an item of a container in each turn. */
static bool takes_an_item(const struct passage *passage, struct source_loop loop)
{
    for (int i = loop.first; i <= loop.last; i++) {
        const char *line = passage->lines[i], *value = strstr(line, "= ");
        for (struct stretch name = next_name(value && !mentions(line, "if") ? value : line);
             *name.start; name = next_name(name.end))
            if (passage_goes_through(passage, loop, name))
                return true;
    }
    return loop_takes_items(passage->lines[loop.first]);
}

/* Or it hands its counter to another call than the line's, as it would an item's number. */
static bool works_on_items(const struct passage *passage, struct source_loop loop)
{
    for (int i = loop.first + 1; i <= loop.last; i++) {
        const char *line = passage->lines[i];
        if (i == PASSAGE_MIDDLE || mentions(line, "print"))
            continue;
        for (struct stretch name = next_name(line); *name.start; name = next_name(name.end)) {
            AUTO_FREE char *called = stretch_text(name);
            if (*name.end == '(' && !name_is_slight(called) &&
                passage_dependence(passage, loop, bracketed(name.end)) & ON_COUNTER)
                return true;
        }
    }
    return takes_an_item(passage, loop);
}

static bool is_in_condition(const char *line, struct stretch name)
{
    const char *first = strchr(line, ';'), *second = first ? strchr(first + 1, ';') : NULL;
    if (!is_loop_header(line))
        return false;
    if (second)
        return name.start > first && name.start < second;
    /* Not while (error(x) > 0), whose body is there to change it. */
    return mentions(line, "while") && name.start - line > 2 &&
           text_starts_with(name.start - 2, "< ") && !strpbrk(line, "[.");
}

/* Such as make_table(), from inputs that its function's callers have no say in. */
static bool prepares_the_same(const struct passage *passage, const char *called,
                              struct stretch inputs)
{
    if (!name_prepares(called) ||
        !mentions(own_line(passage),
                  "able|ookup|lut|sieve|rimes|onfig|ettings|oefficients|ictionar"))
        return false;
    if (passage->loop_count)
        return takes_an_item(passage, passage->loops[0]) &&
               !passage_dependence(passage, passage->loops[0], inputs);
    return passage->function && *next_name(strchr(passage->lines[passage->function], '(')).start &&
           !(passage_dependence(passage, passage_function(passage), inputs) & ~ON_OUTSIDE);
}

static bool has_same_value(const struct passage *passage, struct stretch name)
{
    const char *line = own_line(passage);
    struct source_loop loop = passage->loops[0];
    struct stretch inputs = inputs_of(line, name), arguments = bracketed(name.end);
    struct stretch receiver = {inputs.start, GREATER(inputs.start, name.start - 1)};
    AUTO_FREE char *text = stretch_text(inputs), *called = stretch_text(name);
    /* A call that opens its statement is made for what it does, and not for its value. */
    bool is_statement = LESSER(name.start, inputs.start) == next_name(line).start ||
                        text_starts_with(next_name(line).start, "call ");
    if (!passage->loop_count || is_statement || !*next_name(text).start ||
        mentions(called, "rand|next|draw|pop|fetch|take|roll") ||
        mentions(text, "rng|rand|gen|engine|seed|state|file|stream|pool|arena|reader") ||
        (passage_dependence(passage, loop, receiver) |
         passage_dependence(passage, loop, arguments)) &
            ~ON_ARRAY)
        return false;
    /* With no counter, it is not known what the header changes. */
    return is_in_condition(line, name) || (!mentions(passage->lines[loop.first], "while") &&
                                           !is_loop_header(line) && works_on_items(passage, loop));
}

static void read_repeated_call(struct repetition *repetition, const struct passage *passage)
{
    const char *line = own_line(passage);
    for (struct stretch name = next_name(line); *name.start; name = next_name(name.end)) {
        AUTO_FREE char *called = stretch_text(name);
        bool counts_items = name.start > line && name.start[-1] == ' ' && !passage->is_fortran &&
                            stretch_is_among(name, "size len length");
        if (*name.end != '(' || (name_is_slight(called) && !counts_items) || name_is_maths(called))
            continue;
        if (prepares_the_same(passage, called, bracketed(name.end)) ||
            has_same_value(passage, name)) {
            snprintf(repetition->call, sizeof repetition->call, "%s", called);
            return;
        }
    }
}

static void read_keys(struct repetition *repetition, const struct passage *passage)
{
    const char *line = own_line(passage);
    struct source_loop loop = passage->loops[0];
    unsigned all = 0, same = 0, others = 0, same_others = 0, counters = 0;
    for (struct stretch name = next_name(line); *name.start; name = next_name(name.end)) {
        bool is_method = *name.end == '(' && name.start > line && name.start[-1] == '.' &&
                         stretch_is_among(name, "at find count get contains contains_key");
        if (!is_method && *name.end != '[')
            continue;
        struct stretch key = bracketed(name.end),
                       table = is_method ? operand_before(line, name.start - 1) : name;
        repetition->has_literal_key |= *key.start == '"';
        bool is_same = passage->loop_count && !passage_dependence(passage, loop, key) &&
                       !(passage_dependence(passage, loop, table) & ON_CHANGE) &&
                       (*key.start == '"' || !mentions(passage->lines[loop.first], "while"));
        /* Any other subscript may be an array's. */
        bool is_key = is_method || *key.start == '"';
        ++*(is_key ? &all : &others);
        *(is_key ? &same : &same_others) += is_same;
        const char *header = passage->lines[loop.first];
        counters += !is_key && passage->loop_count && !loop_takes_items(header) &&
                    next_name(key.start).end == key.end &&
                    stretch_has_name(loop_counter(header), next_name(key.start));
    }
    repetition->has_same_key = all ? same == all : others && same_others == others;
    repetition->has_same_text_key = !all && same_others && same_others + counters == others;
}

/* The term of a loop whose one statement is a sum; empty for any other. */
static struct stretch summed_term(const struct passage *passage, struct source_loop loop)
{
    struct stretch term = next_name("");
    int statements = 0;
    for (int i = loop.first; i <= loop.last; i++) {
        const char *line = passage->lines[i];
        if (i == loop.first)
            line =
                strchr(line, '(') && !passage->is_fortran ? bracketed(strchr(line, '(')).end : "";
        if (!*next_name(line).start)
            continue;
        const char *sign = strstr(line, " += ");
        if (!sign && strstr(line, " = ")) {
            struct stretch again = next_name(strstr(line, " = "));
            if (stretch_has_name(next_name(line), again) && text_starts_with(again.end, " + "))
                sign = again.end;
        }
        struct stretch target = {line, sign};
        if (statements++ || !sign || passage_dependence(passage, loop, target) & ON_COUNTER)
            return next_name("");
        term = (struct stretch){sign, sign + strcspn(sign, ";")};
    }
    return term;
}

/* Whether a loop adds up plain items around one that an outer loop steps to, as in[y + dy][x + dx]
 * are. A window of a few items is as quick to add up as to slide. */
static bool sums_neighbourhood(const struct passage *passage)
{
    const char *header = passage->lines[passage->loops[0].first];
    struct stretch term = summed_term(passage, passage->loops[0]), array = next_name(term.start);
    const char *end = array.end;
    while (*end == (passage->is_fortran ? '(' : '[') && *bracketed(end).end)
        end = bracketed(end).end + 1;
    if (end == array.end || end != term.end || mentions(header, "-1|-2|= 1;|= 2;|< 3;|< 4;|< 5;"))
        return false;
    for (int i = 1; i < passage->loop_count; i++) {
        const char *outer = passage->lines[passage->loops[i].first];
        if (loop_has_step(outer, passage->is_fortran) ||
            passage_dependence(passage, passage->loops[i], array) & ON_CHANGE)
            return false;
        for (struct stretch name = next_name(array.end); name.start < end;
             name = next_name(name.end)) {
            struct stretch next = next_name(name.end);
            if (stretch_has_name(loop_counter(outer), name) && name.start[-2] != '*' &&
                name.start[-1] != '*' && text_starts_with(name.end, " + ") &&
                stretch_has_name(loop_counter(header), next) && strchr("]),", *next.end))
                return true;
        }
    }
    return false;
}

static bool adds_up_the_same(const struct passage *passage)
{
    struct source_loop inner = passage->loops[0], outer = passage->loops[1];
    const char *header = passage->lines[inner.first], *outer_header = passage->lines[outer.first];
    struct stretch term = summed_term(passage, inner), bounds = loop_bounds(header);
    if (loop_has_step(outer_header, passage->is_fortran) || mentions(outer_header, "while"))
        return false;
    if (!*term.start)
        return (loop_inputs(passage, inner, outer) & (ON_ARRAY | ON_CHANGE)) == ON_ARRAY &&
               takes_an_item(passage, outer);
    unsigned of_term = passage_dependence(passage, outer, term),
             of_bounds = passage_dependence(passage, outer, bounds);
    AUTO_FREE char *term_text = stretch_text(term), *bounds_text = stretch_text(bounds);
    if (!(of_term & ON_ARRAY) || of_term & (ON_STATE | ON_CALL) ||
        of_bounds & (ON_ARRAY | ON_STATE | ON_CALL) || mentions(bounds_text, "*|<<|>>|/=|->"))
        return false;
    /* A window that slides: items[i + k]. */
    if (of_term & ON_COUNTER)
        return !strpbrk(term_text, "*,/%^&") && strchr(term_text, '[') &&
               strchr(term_text, '[') == strrchr(term_text, '[') &&
               passage_goes_through(passage, outer, next_name(term.start));
    /* Bounds that follow a mere repetition's counter only keep the compiler from folding it. */
    return of_bounds & ON_COUNTER ? !mentions(bounds_text, "%|&") : takes_an_item(passage, outer);
}

/* As sum(a(i - n:i)) and sum(a(1:i)) do. */
static bool sums_window(const struct passage *passage)
{
    const char *call = strstr(own_line(passage), "sum("),
               *header = passage->lines[passage->loops[0].first];
    if (!call || !passage->is_fortran || !passage->loop_count || loop_has_step(header, true))
        return false;
    struct stretch array = next_name(call + strlen("sum"));
    if (*array.end != '(' || !text_starts_with(bracketed(array.end).end, "))"))
        return false;
    struct stretch range = list_item(bracketed(array.end), 0);
    const char *colon = memchr(range.start, ':', (size_t)(range.end - range.start));
    return colon && !memchr(range.start, '*', (size_t)(range.end - range.start)) &&
           passage_dependence(passage, passage->loops[0], (struct stretch){colon, range.end}) ==
               ON_COUNTER &&
           !(passage_dependence(passage, passage->loops[0], array) & ON_CHANGE);
}

/* The parameters from whose arrays, and nothing else, the function's one loop works values out. */
static unsigned parameters_of_loop(const struct passage *passage)
{
    struct source_loop function = passage_function(passage);
    while (function.last + 1 < PASSAGE_LINES && *passage->lines[function.last] != '}' &&
           !mentions(passage->lines[function.last], "return |end function|end subroutine"))
        function.last++;
    unsigned on = loop_inputs(passage, passage->loops[0], function);
    return on % ON_PARAMETER == ON_ARRAY ? on / ON_PARAMETER : 0;
}

bool passes_each_item(const struct passage *passage, const char *called)
{
    struct stretch name = call_of(passage, called);
    return passage->loop_count && *name.start &&
           passage_dependence(passage, passage->loops[0], bracketed(name.end)) & ON_COUNTER;
}

bool passes_same_for_each_item(const struct passage *passage, const char *called,
                               unsigned parameters)
{
    return recurrence_of_arguments(passage, called, parameters) == RECURS_IN_EACH_TURN &&
           passes_each_item(passage, called);
}

struct repetition repetition_find(const struct passage *passage)
{
    struct repetition repetition = {0};
    read_maths(repetition.maths, passage);
    read_repeated_call(&repetition, passage);
    read_keys(&repetition, passage);
    repetition.adds_up_the_same =
        passage->loop_count > 1 && (adds_up_the_same(passage) || sums_neighbourhood(passage));
    repetition.sums_window = sums_window(passage);
    if (passage->function && passage->loop_count == 1)
        repetition.loop_parameters = parameters_of_loop(passage);
    return repetition;
}
