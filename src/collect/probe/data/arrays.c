/* Names the arrays of numbers that are walked in long, even steps. */
#include "collect/probe/data/scope.h"
#include "store/tables/causes/data_field.h"
#include "symbols/dwarf/declarations.h"

#include <dwarf.h>

enum {
    FEWEST_STEPS = 4,
    LONGEST_LOOP = 40, /* lines */
    SHORTEST_STEP = 128
};

/* In one short run out of ten, every trace misses the first sixteenth of a walk. */
#define NARROW_SLACK (1.0 / 16)
#define WIDE_SLACK 0.5

/* An array of numbers, a pointer to some, or a class that may hold some. */
static bool may_hold_numbers(const struct variable *variable)
{
    struct data_type type = type_element(variable->type);
    if (type_is_pointer(&type) && type_of(&type.die, &type))
        type = type_element(type);
    else if (variable->type.tag != DW_TAG_array_type)
        return type_is_record(&type);
    return *variable->name && type.tag;
}

static bool takes_long_steps(const struct saved_access *access)
{
    return access->pattern == PATTERN_STRIDED ||
           (access->pattern == PATTERN_STREAM &&
            llabs(history_step(access->decoded->accesses)) >= SHORTEST_STEP);
}

/* Whether an instruction that keeps below the walk reads there, in what is then another array. */
static bool holds_other_data(const struct saved_trace *saved, struct address_range below)
{
    vector_for_each (other, &saved->accesses) {
        const struct access_history *history = other->decoded->accesses;
        if (range_holds(below, other->address) && history && history->footprint.high < below.end)
            return true;
    }
    return false;
}

struct array_candidate {
    const char *name; /* or NULL */
    double slack;     /* from it to the walk, as a share of the walk's extent */
};

/* The variable that the walk stays within, or else the nearest one of unknown size below it. */
static struct array_candidate find_by_address(struct data_scope *scope,
                                              const struct saved_access *access)
{
    const struct footprint *walk = &access->decoded->accesses->footprint;
    struct address_range gap = {0, walk->low};
    const char *nearest = NULL;
    vector_for_each (variable, data_scope_variables(scope, access->caller)) {
        uint64_t start = variable->target_address;
        if (!start || type_element(variable->target).tag != DW_TAG_base_type ||
            !may_hold_numbers(variable))
            continue;
        uint64_t size = variable->is_pointer ? 0 : variable->target.size;
        if (access->address - start < size)
            return (struct array_candidate){variable->name, 0};
        if (!size && start > gap.start && start <= gap.end) {
            gap.start = start;
            nearest = variable->name;
        }
    }
    if (walk->high == walk->low || holds_other_data(scope->saved, gap))
        return (struct array_candidate){0};
    return (struct array_candidate){nearest, (double)(gap.end - gap.start) /
                                                 (double)(walk->high - walk->low)};
}

/* The end of the subscripts that follow a name; the name's own end where there are none. */
static const char *after_subscripts(const char *at)
{
    for (unsigned open = 0; *at && (open || *at == '[' || *at == '('); at++)
        open += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
    return at;
}

/* That of the nearest `for` or `do` above, or NULL. The caller frees it. */
static char *loop_variable(const struct source_position *source, bool in_fortran)
{
    for (uint32_t line = source->line; line && source->line - line < LONGEST_LOOP; line--) {
        const char *text = source->file[line - 1],
                   *loop = source_find_word(text, text, in_fortran ? "do" : "for");
        const char *end = loop ? strchr(loop, '=') : NULL;
        if (!end)
            continue;
        while (end[-1] == ' ')
            end--;
        const char *start = end;
        while (start > loop && source_is_in_word(start[-1]))
            start--;
        return xstrndup(start, (size_t)(end - start));
    }
    return NULL;
}

/* Whether a variable moves some subscripts by whole rows: a[i][j], a[i * n + j], or a(j, i). */
static bool moves_by_rows(const char *subscripts, size_t size, const char *variable,
                          bool in_fortran)
{
    AUTO_FREE char *text = xstrndup(subscripts, size);
    const char *at = variable ? source_find_word(text, text, variable) : NULL;
    if (!at || in_fortran)
        return at && memchr(text, ',', (size_t)(at - text));
    const char *after = at + strlen(variable);
    while (at > text && at[-1] == ' ')
        at--;
    return strstr(after, "][") || after[strspn(after, " ")] == '*' || (at > text && at[-1] == '*');
}

/* Of the line's subscripted variables on that side of its =, the only one that the loop moves by
 * rows, or else the only one. */
static const char *name_in_line(struct data_scope *scope, const struct saved_access *access,
                                const struct source_position *source, bool in_fortran)
{
    AUTO_FREE char *index = loop_variable(source, in_fortran);
    const char *equals = strchr(source->text, '='), *best = NULL;
    int best_rank = -1;
    vector_for_each (variable, data_scope_variables(scope, access->caller)) {
        for (const char *at = source->text;
             may_hold_numbers(variable) &&
             (at = source_find_word(source->text, at, variable->name));
             at++) {
            const char *subscripts = at + strlen(variable->name),
                       *end = after_subscripts(subscripts);
            if (end == subscripts || (equals && access->stores && at > equals))
                continue;
            int rank =
                2 * moves_by_rows(subscripts, (size_t)(end - subscripts), index, in_fortran) +
                (equals && (at < equals) == access->stores);
            if (rank > best_rank)
                best = variable->name;
            else if (rank == best_rank && best && strcmp(best, variable->name) != 0)
                best = NULL;
            best_rank = GREATER(best_rank, rank);
        }
    }
    return best;
}

static bool is_fortran(const struct data_scope *scope)
{
    AUTO(vector_free) struct dwarf_scopes scopes = {0};
    symbolizer_scopes(scope->symbolizer, scope->probed->range.start - scope->probed->bias, &scopes);
    return scopes.count && language_is_fortran(dwarf_srclang(scopes.items));
}

static const char *name_of_walk(struct data_scope *scope, const struct saved_access *access,
                                bool in_fortran)
{
    struct array_candidate candidate = find_by_address(scope, access);
    const char *name = candidate.slack < NARROW_SLACK ? candidate.name : NULL;
    struct source_position source;
    for (size_t depth = 0; !name && data_scope_source(scope, access->caller, depth, &source);
         depth++)
        name = name_in_line(scope, access, &source, in_fortran);
    return !name && candidate.slack < WIDE_SLACK ? candidate.name : name;
}

void data_scope_add_arrays(struct data_scope *scope)
{
    AUTO(map_free) struct map steps = {0};
    vector_for_each (access, &scope->saved->accesses) {
        if (access->cost == 0 || access->caller != access->decoded->address ||
            !takes_long_steps(access))
            continue;
        /* The instructions of a loop that no trace gets round take their steps together. */
        const struct access_history *history = access->decoded->accesses;
        uint64_t walker =
            history_has_steps(history) ? access->caller : (uint64_t)history_step(history);
        if (++map_insert(&steps, walker)->value != FEWEST_STEPS)
            continue;
        bool in_fortran = is_fortran(scope);
        const char *name = name_of_walk(scope, access, in_fortran);
        if (name)
            data_layout_intern(scope->store,
                               &(struct data_layout){.stack = scope->saved->stack,
                                                     .array = text_intern(scope->store, name),
                                                     .size = access->size,
                                                     .weight = (uint32_t)access->cost + 1,
                                                     .is_fortran = in_fortran});
    }
}
