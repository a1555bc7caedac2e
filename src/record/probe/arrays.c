/* Names the arrays of numbers that are walked in long, even steps. */
#include "format/tables/data_field.h"
#include "record/probe/scene.h"
#include "symbols/declarations.h"

#include <dwarf.h>

enum {
    FEWEST_STEPS = 4,
    SHORTEST_STEP = 128
};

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

/* The walk stays within a variable, or begins about where one points. */
static const char *name_by_address(struct scene *scene, const struct specimen_access *access)
{
    const struct footprint *walk = &access->spot->accesses->footprint;
    const char *name = NULL;
    vector_for_each (variable, scene_variables(scene, access->caller)) {
        uint64_t start = variable->target_address;
        if (!start || type_element(variable->target).tag != DW_TAG_base_type ||
            !may_hold_numbers(variable))
            continue;
        if (!variable->is_pointer && access->address - start < variable->target.size)
            return variable->name;
        if (!name && walk->low - start < (walk->high - walk->low) / 16)
            name = variable->name;
    }
    return name;
}

/* The end of the subscripts that follow a name; the name's own end where there are none. */
static const char *after_subscripts(const char *at)
{
    for (unsigned open = 0; *at && (open || *at == '[' || *at == '('); at++)
        open += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
    return at;
}

/* The one subscripted variable of the line that the column, or the side of the =, leaves. */
static const char *name_by_source(struct scene *scene, const struct specimen_access *access,
                                  bool has_columns)
{
    struct source_spot source;
    const char *only = NULL;
    for (size_t depth = 0; !only && scene_source(scene, access->caller, depth, &source); depth++) {
        const char *equals = strchr(source.text, '='),
                   *column = source.text + LESSER(source.column - 1, strlen(source.text));
        bool is_ambiguous = false;
        vector_for_each (variable, scene_variables(scene, access->caller)) {
            for (const char *at = source.text;
                 may_hold_numbers(variable) &&
                 (at = source_find_word(source.text, at, variable->name));
                 at++) {
                const char *name_end = at + strlen(variable->name),
                           *end = after_subscripts(name_end);
                if (end == name_end || (equals && (at < equals) != access->stores))
                    continue;
                if (has_columns && !access->stores && column >= at && column < end)
                    return variable->name;
                is_ambiguous |= only && strcmp(only, variable->name) != 0;
                only = variable->name;
            }
        }
        if (is_ambiguous)
            return NULL;
    }
    return only;
}

static bool is_fortran(const struct scene *scene)
{
    AUTO(vector_free) struct dwarf_scopes scopes = {0};
    symbolizer_scopes(scene->symbolizer, scene->region->range.start - scene->region->bias, &scopes);
    return scopes.count && language_is_fortran(dwarf_srclang(scopes.items));
}

static bool takes_long_steps(const struct specimen_access *access)
{
    return access->pattern == PATTERN_STRIDED ||
           (access->pattern == PATTERN_STREAM &&
            llabs(access->spot->accesses->step) >= SHORTEST_STEP);
}

void scene_add_arrays(struct scene *scene)
{
    AUTO(map_free) struct map steps = {0};
    vector_for_each (access, &scene->specimen->accesses) {
        if (access->cost == 0 || access->caller != access->spot->address ||
            !takes_long_steps(access) ||
            ++map_insert(&steps, access->caller)->value != FEWEST_STEPS)
            continue;
        bool in_fortran = is_fortran(scene);
        const char *name = name_by_address(scene, access);
        name = name ? name : name_by_source(scene, access, !in_fortran);
        if (name)
            data_layout_intern(scene->store,
                               &(struct data_layout){.stack = scene->specimen->stack,
                                                     .array = text_intern(scene->store, name),
                                                     .size = access->size,
                                                     .weight = (uint32_t)access->cost + 1,
                                                     .is_fortran = in_fortran});
    }
}
