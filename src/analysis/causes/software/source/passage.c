#include "analysis/causes/software/source/passage.h"

#include "analysis/causes/software/libraries.h"
#include "analysis/code/known_code.h"
#include "analysis/code/listing/source_lines.h"
#include "base/text/lines.h"

#include <ctype.h>

enum {
    LONGEST_LINE = 240,
    MOST_DEFINITIONS = 24, /* that are followed from one expression */
    MOST_PARAMETERS = 16,
};

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static const char *past_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static struct stretch stretch_of(const char *text)
{
    return (struct stretch){text, text + strlen(text)};
}

struct stretch next_name(const char *text)
{
    for (;;) {
        while (*text && !is_name_character(*text))
            text++;
        struct stretch name = {text, text};
        while (is_name_character(*name.end))
            name.end++;
        if (!isdigit((unsigned char)*text))
            return name;
        text = name.end;
    }
}

struct stretch bracketed(const char *opening)
{
    const char *at = opening + 1;
    for (int depth = 1; *at && (depth += !!strchr("([", *at) - !!strchr(")]", *at));)
        at++;
    return (struct stretch){opening + 1, at};
}

/* NULL if the text does not have it. */
static const char *find_name(struct stretch text, struct stretch name)
{
    for (struct stretch at = next_name(text.start); at.start < text.end; at = next_name(at.end))
        if (at.end - at.start == name.end - name.start &&
            !memcmp(at.start, name.start, (size_t)(at.end - at.start)))
            return at.start;
    return NULL;
}

bool stretch_has_name(struct stretch text, struct stretch name)
{
    return find_name(text, name);
}

bool has_name(const char *line, struct stretch name)
{
    return find_name(stretch_of(line), name);
}

bool stretch_is_among(struct stretch name, const char *names)
{
    return has_name(names, name);
}

struct stretch list_item(struct stretch list, unsigned index)
{
    const char *start = list.start, *at = start;
    for (int depth = 0; at < list.end; at++) {
        bool is_generic = at > list.start && is_name_character(at[-1]);
        depth += strchr("([{", *at) || (*at == '<' && is_generic);
        depth -= strchr(")]}", *at) || (*at == '>' && depth && at[-1] != ' ' && at[-1] != '-');
        if (*at != ',' || depth)
            continue;
        if (!index)
            break;
        index--;
        start = at + 1;
    }
    return index ? (struct stretch){0} : (struct stretch){start, at};
}

struct stretch operand_before(const char *line, const char *end)
{
    const char *at = end;
    for (int depth = 0; at > line; at--) {
        depth += !!strchr(")]", at[-1]) - !!strchr("([", at[-1]);
        if (depth < 0 || (!depth && !is_name_character(at[-1]) && !strchr(".([", at[-1])))
            break;
    }
    return (struct stretch){at, end};
}

bool mentions(const char *line, const char *texts)
{
    for (size_t size; line && *texts; texts += size + !!texts[size])
        if (memmem(line, strlen(line), texts, size = strcspn(texts, "|")))
            return true;
    return false;
}

bool is_loop_header(const char *line)
{
    struct stretch first = next_name(line);
    return first.start == past_blanks(line) && stretch_is_among(first, "for while do loop");
}

static char *without_comment(const char *line, bool is_fortran)
{
    bool is_directive = *past_blanks(line) == '#' && past_blanks(line)[1] != '[';
    char *text = xstrndup(is_directive ? "" : line, LONGEST_LINE);
    for (char *at; (at = strstr(text, "__attribute__("));) {
        const char *end = bracketed(strchr(at, '(')).end;
        end = past_blanks(end + !!*end);
        memmove(at, end, strlen(end) + 1);
    }
    bool is_quoted = false;
    for (char *at = text; *at; at++) {
        if (*at == '"' && (at == text || !strchr("\\'", at[-1])))
            is_quoted = !is_quoted;
        else if (is_quoted && *at != '\\')
            *at = ' ';
        if (is_fortran ? *at == '!' : *at == '/' && (at[1] == '/' || at[1] == '*')) {
            *at = 0;
            break;
        }
        *at = is_fortran ? (char)tolower((unsigned char)*at) : *at;
    }
    return text;
}

/* A brace on a line of its own neither opens nor ends a loop, and nor does a blank line. */
static size_t indentation(const char *line)
{
    const char *text = past_blanks(line);
    return *text && *text != '{' ? (size_t)(text - line) : SIZE_MAX;
}

/* NULL if there is none. Fortran's has the result's type before it, as in real(8) function f(x). */
static const char *parameter_list(const char *header)
{
    return strchr(strstr(header, " function ") ?: header, '(');
}

static bool is_function_header(const char *line)
{
    const char *list = parameter_list(line);
    return list && *bracketed(list).end && !is_loop_header(line) &&
           !memchr(line, '=', (size_t)(list - line)) && strchr(line, ' ') &&
           next_name(next_name(line).end).start < list &&
           !stretch_is_among(next_name(line), "if else switch match case catch select return call");
}

static void find_loops(struct passage *passage)
{
    size_t depth = SIZE_MAX;
    for (int first = PASSAGE_MIDDLE; first >= 0 && passage->loop_count < PASSAGE_LOOPS; first--) {
        const char *line = passage->lines[first];
        if (indentation(line) >= depth)
            continue;
        depth = indentation(line);
        if (!passage->function && is_function_header(line) &&
            (first < PASSAGE_MIDDLE || mentions(line, "return ")))
            passage->function = first;
        if (!is_loop_header(line))
            continue;
        int last = PASSAGE_MIDDLE;
        while (last + 1 < PASSAGE_LINES && indentation(passage->lines[last + 1]) > depth)
            last++;
        passage->loops[passage->loop_count++] = (struct source_loop){first, last};
    }
}

/* The line was compiled, so the other branches of each #if around it were not. `step` is the way to
 * go from it, 1 or -1. */
static void drop_other_branches(const char **lines, int step)
{
    int depth = 0;
    bool is_other = false;
    for (int i = PASSAGE_MIDDLE; i >= 0 && i < PASSAGE_LINES; i += step) {
        const char *word = *past_blanks(lines[i]) == '#' ? next_name(lines[i]).start : "";
        int opens = step * (text_starts_with(word, "if") - text_starts_with(word, "endif"));
        if (!depth && (opens < 0 || text_starts_with(word, "el")))
            is_other = !opens;
        else
            depth += opens;
        lines[i] = is_other ? "" : lines[i];
    }
}

bool passage_read(struct passage *passage, struct code_index *code, const struct site *site)
{
    const struct store *store = code->query->store;
    if (!site->file || !site->line)
        return false;
    const char *path = text_at(store, site->file), *doubt;
    struct source_lines *source =
        source_lines_of(code, function_at(store, site->function)->module, path,
                        &(struct source_search){.recorded_only = true});
    if (!source_line(source, site->line, &doubt))
        return false;
    passage->is_fortran = language_of_file(path) == LANGUAGE_FORTRAN;
    passage->is_rust = language_of_file(path) == LANGUAGE_RUST;
    const char *lines[PASSAGE_LINES];
    for (uint32_t i = 0; i < PASSAGE_LINES; i++) {
        const char *line = site->line + i > PASSAGE_MIDDLE
                               ? source_line(source, site->line + i - PASSAGE_MIDDLE, &doubt)
                               : NULL;
        lines[i] = line ?: "";
    }
    drop_other_branches(lines, -1);
    drop_other_branches(lines, 1);
    for (int i = 0; i < PASSAGE_LINES; i++)
        passage->lines[i] = without_comment(lines[i], passage->is_fortran);
    find_loops(passage);
    return true;
}

void passage_free(struct passage *passage)
{
    for (int i = 0; i < PASSAGE_LINES; i++)
        free(passage->lines[i]);
}

struct stretch loop_counter(const char *header)
{
    const char *start = next_name(header).end, *end = start;
    if (!is_loop_header(header) || mentions(header, "while"))
        return (struct stretch){start, start};
    while (*end && !strchr("=;", *end) && !text_starts_with(end, " in ") &&
           !(*end == ':' && end[-1] != ':' && end[1] != ':'))
        end++;
    return (struct stretch){start, end};
}

bool loop_takes_items(const char *header)
{
    const char *rest = loop_counter(header).end;
    return *rest == ':' || (text_starts_with(rest, " in ") && !mentions(rest, ".."));
}

bool loop_has_step(const char *header, bool is_fortran)
{
    return is_fortran ? !!list_item(stretch_of(header), 2).start : mentions(header, "+=|step_by");
}

struct stretch loop_bounds(const char *header)
{
    const char *list = past_blanks(next_name(header).end);
    return (struct stretch){loop_counter(header).end,
                            *list == '(' ? bracketed(list).end : list + strlen(list)};
}

/* Past the subscripts and members that follow a name. */
static const char *past_selectors(const struct passage *passage, const char *at)
{
    for (;;) {
        if (*at == '[' || (*at == '(' && passage->is_fortran))
            at = bracketed(at).end, at += !!*at;
        else if ((*at == '.' || *at == '%' || text_starts_with(at, "->")) &&
                 next_name(at).start <= at + 2 && *next_name(at).end != '(')
            at = next_name(at).end;
        else
            return at;
    }
}

/* Whether a name at this place is changed by other means than =, or is a closure's parameter. */
static bool is_updated(const struct passage *passage, const char *line, struct stretch name,
                       const char *after)
{
    size_t before = (size_t)(name.start - line);
    AUTO_FREE char *left = xstrndup(name.start - LESSER(before, 5), LESSER(before, 5)),
                   *right = xstrndup(after, 5);
    bool is_parameter = mentions(line, "](") && *after && strchr(",)", *after) &&
                        name.start < strstr(line, "](") + strcspn(strstr(line, "]("), ")");
    return is_parameter || text_ends_with(left, "++") || text_ends_with(left, "--") ||
           (!passage->is_rust && (text_ends_with(left, "(&") || text_ends_with(left, ", &"))) ||
           text_ends_with(left, "&mut ") || text_ends_with(left, ">> ") ||
           text_ends_with(left, "|") || *name.end == '|' || text_starts_with(after, "++") ||
           text_starts_with(after, "--") ||
           (*after && strchr("+-*/%^&|", *after) && after[1] == '=') ||
           (*after == '.' && mentions(right, ".push|.pop|.inse|.eras|.remo|.empl|.next|.swap|.clea|"
                                             ".add|.set|.upda|.step|.read"));
}

bool passage_changes(const struct passage *passage, const char *line, struct stretch name)
{
    const char *after = past_blanks(past_selectors(passage, name.end));
    bool is_keyword = stretch_is_among(name, "if for while");
    return !is_keyword &&
           ((*after == '=' && after[1] != '=') || is_updated(passage, line, name, after) ||
            text_starts_with(after, "<<=") || text_starts_with(after, ">>="));
}

/* A call that is made for what it does may change what it is given. */
static bool is_call_statement(const char *line)
{
    struct stretch first = next_name(line);
    return text_starts_with(first.start, "call ") ||
           (*first.end && strchr("(:", *first.end) && !strchr(line, '=') && !is_loop_header(line) &&
            !text_starts_with(first.start, "if(") && !mentions(line, "print| :: | function "));
}

static unsigned dependence(const struct passage *passage, struct source_loop loop,
                           struct stretch expression, int *budget);

static unsigned parameter_named(const char *header, struct stretch name)
{
    struct stretch list = bracketed(parameter_list(header));
    /* Rust's callers give self before the dot. */
    unsigned first = stretch_has_name(list, next_name("self"));
    for (unsigned i = 0; i < MOST_PARAMETERS && list_item(list, first + i).start; i++)
        if (stretch_has_name(list_item(list, first + i), name))
            return (unsigned)ON_PARAMETER << i;
    return 0;
}

static bool is_named_constant(const struct passage *passage, struct stretch name)
{
    for (int i = 0; i < PASSAGE_MIDDLE; i++) {
        const char *line = passage->lines[i];
        bool declares = passage->is_fortran
                            ? mentions(line, ", parameter")
                            : mentions(line, "constexpr ") || text_starts_with(line, "const ") ||
                                  text_starts_with(line, "static const ");
        const char *at = declares ? find_name(stretch_of(line), name) : NULL;
        if (at && *past_blanks(next_name(at).end) == '=')
            return true;
    }
    return isupper((unsigned char)*name.start) || stretch_is_among(name, "pi");
}

static unsigned dependence_of_name(const struct passage *passage, struct source_loop loop,
                                   struct stretch name, int *budget)
{
    bool is_function = passage->function && loop.first == passage->function;
    unsigned found = is_function ? parameter_named(passage->lines[loop.first], name) : 0;
    bool is_known = !is_function || found || is_named_constant(passage, name);
    for (int i = loop.first; i <= loop.last; i++) {
        const char *line = passage->lines[i];
        if (stretch_has_name(loop_counter(line), name)) {
            found |= (i == loop.first ? ON_COUNTER : ON_INNER_COUNTER) |
                     (loop_takes_items(line) ? ON_ARRAY : 0);
            continue;
        }
        for (struct stretch rest = stretch_of(line); (rest.start = find_name(rest, name));) {
            struct stretch here = next_name(rest.start);
            const char *end = past_selectors(passage, here.end), *after = past_blanks(end);
            /* Rust gives a type between the name and its value. */
            if (*after == ':' && after[1] == ' ' && mentions(line, "let "))
                after += strcspn(after, "=");
            rest.start = here.end;
            if (is_updated(passage, line, here, after))
                return found | ON_STATE;
            found |=
                i != PASSAGE_MIDDLE && *here.end != '[' && is_call_statement(line) ? ON_CALL : 0;
            if (*after != '=' || after[1] == '=')
                continue;
            struct stretch value =
                list_item((struct stretch){after, after + strcspn(after, ";")}, 0);
            if (end != here.end || stretch_has_name(value, name) || --*budget < 0)
                return found | ON_STATE;
            found |= dependence(passage, loop, value, budget);
            is_known = true;
        }
    }
    return found | (is_known ? 0 : ON_OUTSIDE);
}

static unsigned dependence(const struct passage *passage, struct source_loop loop,
                           struct stretch expression, int *budget)
{
    static const char keywords[] =
        "as const double float int long unsigned size_t f32 f64 usize std hint static_cast";
    unsigned found = 0;
    for (struct stretch name = next_name(expression.start); name.start < expression.end;
         name = next_name(name.end)) {
        if (stretch_is_among(name, keywords))
            continue;
        bool is_member = name.start > expression.start && strchr(".>", name.start[-1]);
        if (*name.end == '(') {
            AUTO_FREE char *called = xstrndup(name.start, (size_t)(name.end - name.start));
            if (name_is_slight(called) || name_is_maths(called))
                continue;
            found |= passage->is_fortran ? ON_ARRAY : ON_CALL;
        }
        found |= *name.end == '[' ? ON_ARRAY : 0;
        found |= is_member ? 0 : dependence_of_name(passage, loop, name, budget);
    }
    return found;
}

unsigned passage_dependence(const struct passage *passage, struct source_loop loop,
                            struct stretch expression)
{
    int budget = MOST_DEFINITIONS;
    return dependence(passage, loop, expression, &budget);
}

bool passage_parameters(const struct passage *passage, struct stretch expression,
                        unsigned *parameters)
{
    unsigned on = passage->function
                      ? passage_dependence(passage, passage_function(passage), expression)
                      : ON_OUTSIDE;
    *parameters = on % ON_PARAMETER ? 0 : on / ON_PARAMETER;
    return !(on % ON_PARAMETER);
}

bool passage_goes_through(const struct passage *passage, struct source_loop loop,
                          struct stretch name)
{
    const char *header = passage->lines[loop.first];
    struct stretch counter = loop_counter(header);
    if (loop_takes_items(header))
        return stretch_has_name(
            (struct stretch){counter.end, counter.end + strcspn(counter.end, "){")}, name);
    for (int i = loop.first; i <= loop.last; i++)
        for (struct stretch rest = stretch_of(passage->lines[i]);
             (rest.start = find_name(rest, name));) {
            rest.start = next_name(rest.start).end;
            if (*rest.start == (passage->is_fortran ? '(' : '[') &&
                stretch_has_name(counter, next_name(rest.start)) &&
                !text_starts_with(past_blanks(next_name(rest.start).end), "%") &&
                !text_starts_with(past_blanks(next_name(rest.start).end), "&"))
                return true;
        }
    return false;
}
