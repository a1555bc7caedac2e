#include "analysis/causes/software/source/turns.h"

#include "analysis/causes/software/libraries.h"
#include "base/text/lines.h"

#include <ctype.h>

/* One place at which some lines name a variable or a function. */
struct mention {
    int index; /* of its line */
    const char *line;
    struct stretch name;
};

static bool is_member(const char *line, struct stretch name)
{
    return name.start > line &&
           (name.start[-1] == '%' ||
            (name.start > line + 1 && (text_starts_with(name.start - 2, "->") ||
                                       (name.start[-1] == '.' && name.start[-2] != '.'))));
}

/* Passes over the names of members. False at the end. */
static bool next_mention(const struct passage *passage, struct source_loop range,
                         struct mention *at)
{
    if (!at->line)
        *at = (struct mention){range.first, .line = passage->lines[range.first]};
    for (;;) {
        at->name = next_name(at->name.end ?: at->line);
        if (*at->name.start && !is_member(at->line, at->name))
            return true;
        if (*at->name.start)
            continue;
        if (at->index == range.last)
            return false;
        *at = (struct mention){at->index + 1, .line = passage->lines[at->index + 1]};
    }
}

#define mention_for_each(at, passage, range)                                                       \
    for (struct mention at = {0}; next_mention(passage, range, &(at));)

static struct mention first_mention(const struct passage *passage, struct source_loop range,
                                    struct mention of)
{
    mention_for_each (at, passage, range) {
        if (stretch_has_name(at.name, of.name))
            return at;
    }
    return of;
}

static bool is_written(const struct passage *passage, struct mention at)
{
    return passage_changes(passage, at.line, at.name);
}

static bool is_declaration(struct mention at)
{
    AUTO_FREE char *before = xstrndup(at.line, (size_t)(at.name.start - at.line));
    size_t size = strlen(before);
    /* A later name in one declaration. */
    struct stretch type = next_name(at.line), first = next_name(type.end);
    if (text_ends_with(before, ", ") && !strchr(before, '(') && first.start < at.name.start)
        return is_declaration((struct mention){at.index, at.line, first});
    bool follows_type = size > 1 && before[size - 1] == ' ' &&
                        (isalnum((unsigned char)before[size - 2]) ||
                         (size > 2 && before[size - 2] == '>' && !strchr(" >", before[size - 3])));
    return follows_type && !mentions(before, "else |return |&mut |if | in ");
}

/* The value that is assigned to the whole variable there; empty if none is. */
static struct stretch assigned_value(struct mention at)
{
    const char *sign = at.name.end + strspn(at.name.end, " ");
    return *sign == '=' && sign[1] != '='
               ? list_item((struct stretch){sign, sign + strcspn(sign, ";")}, 0)
               : next_name("");
}

/* Whether a variable starts afresh, given its first mention. */
static bool is_private(struct mention first)
{
    struct stretch value = assigned_value(first);
    return stretch_has_name(loop_counter(first.line), first.name) || is_declaration(first) ||
           (first.name.start > first.line && first.name.start[-1] == '|') ||
           (*value.start && !stretch_has_name(value, first.name) && !mentions(first.line, "if "));
}

/* Whether the array always has one subscript, which no two turns share. */
static bool is_own_item(const struct passage *passage, struct source_loop loop,
                        struct mention first)
{
    if (*first.name.end != (passage->is_fortran ? '(' : '['))
        return false;
    struct stretch subscript = bracketed(first.name.end);
    AUTO_FREE char *text = xstrndup(subscript.start, (size_t)(subscript.end - subscript.start));
    if (strpbrk(text, "[(%&/>") || (strpbrk(text, "+-") && !strchr(text, '*')) ||
        !stretch_has_name(loop_counter(passage->lines[loop.first]), next_name(text)))
        return false;
    size_t size = (size_t)(subscript.end - first.name.start) + 1;
    mention_for_each (at, passage, loop) {
        if (stretch_has_name(at.name, first.name) &&
            strncmp(at.name.start, first.name.start, size) != 0)
            return false;
    }
    return true;
}

static bool is_only_added_to(const struct passage *passage, struct source_loop loop,
                             struct stretch name)
{
    const char *again = NULL; /* the second x of x = x + y */
    mention_for_each (at, passage, loop) {
        if (!stretch_has_name(at.name, name) || at.name.start == again)
            continue;
        struct stretch first = next_name(assigned_value(at).start);
        again = stretch_has_name(first, name) && text_starts_with(first.end, " + ") ? first.start
                                                                                    : NULL;
        bool opens_line = at.name.start == next_name(at.line).start;
        AUTO_FREE char *sign = xstrndup(at.name.end, 3);
        if (!again && !(opens_line && mentions(sign, "+=|-=|^=|++")))
            return false;
    }
    return true;
}

bool turns_are_independent(const struct passage *passage, struct source_loop loop)
{
    if (mentions(passage->lines[loop.first], "while|loop"))
        return false;
    mention_for_each (at, passage, loop) {
        if (!is_written(passage, at))
            continue;
        struct mention first = first_mention(passage, loop, at);
        if (!is_private(first) && !is_own_item(passage, loop, first) &&
            !is_only_added_to(passage, loop, at.name))
            return false;
    }
    return true;
}

bool turns_fill_array(const struct passage *passage, struct source_loop loop)
{
    bool stores = false;
    mention_for_each (at, passage, loop) {
        AUTO_FREE char *name = xstrndup(at.name.start, (size_t)(at.name.end - at.name.start));
        bool is_call = *at.name.end == '(' && !passage->is_fortran && !name_is_slight(name) &&
                       !name_is_maths(name);
        if (is_call || *at.name.end == '!' ||
            stretch_is_among(at.name, "call print read write return goto cout"))
            return false;
        stores |= is_written(passage, at) && is_own_item(passage, loop, at);
    }
    return stores && turns_are_independent(passage, loop);
}

bool function_keeps_state(const struct passage *passage)
{
    struct source_loop function = passage_function(passage);
    if (!passage->function)
        return false;
    mention_for_each (at, passage, function) {
        if (at.index == function.first || !is_written(passage, at))
            continue;
        struct mention first = first_mention(passage, function, at);
        if (!is_private(first) || (first.index > function.first && mentions(first.line, "static ")))
            return true;
    }
    return false;
}

static bool changes_within(const struct passage *passage, struct source_loop loop,
                           struct stretch name)
{
    mention_for_each (at, passage, loop) {
        if (stretch_has_name(at.name, name) && is_written(passage, at))
            return true;
    }
    return false;
}

static bool changes_item(const struct passage *passage, struct source_loop loop)
{
    const char *header = passage->lines[loop.first];
    mention_for_each (at, passage, loop)
        if (at.index > loop.first && stretch_has_name(loop_counter(header), at.name) &&
            !is_declaration(at) && is_written(passage, at))
            return true;
    return mentions(header, "_mut(|&mut ");
}

unsigned loop_inputs(const struct passage *passage, struct source_loop inner,
                     struct source_loop outer)
{
    const char *header = passage->lines[inner.first];
    unsigned on = loop_takes_items(header) ? ON_ARRAY : 0;
    mention_for_each (at, passage, inner) {
        if (stretch_is_among(at.name, "for do in if then else end let mut auto") ||
            stretch_has_name(loop_counter(header), at.name))
            continue;
        /* A method may return anything. */
        on |= at.index > inner.first && mentions(at.line, "()") ? ON_CALL : 0;
        if (!changes_within(passage, inner, at.name)) {
            on |= passage_dependence(passage, outer, at.name);
            continue;
        }
        struct mention first = first_mention(passage, outer, at);
        if (*at.name.end == '[' || *at.name.end == '(' || first.index == outer.first ||
            !is_private(first))
            return ON_STATE;
        if (first.index < inner.first)
            on |= passage_dependence(passage, outer, assigned_value(first));
    }
    return changes_item(passage, inner) ? ON_STATE : on;
}
