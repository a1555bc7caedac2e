#include "symbols/identity/eliminated.h"

#include "base/hash.h"
#include "symbols/dwarf/declarations.h"
#include "symbols/dwarf/spans.h"

#include <dwarf.h>

enum {
    MAX_NESTING = 64
};

struct eliminated_function {
    uint64_t shape;
    Dwarf_Die die;
};

struct eliminated_list VECTOR(struct eliminated_function);

void eliminated_functions_free(struct eliminated_functions *eliminated)
{
    map_for_each (entry, &eliminated->by_unit) {
        vector_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&eliminated->by_unit);
}

bool has_no_code(Dwarf_Die *function)
{
    return !dwarf_hasattr(function, DW_AT_low_pc) && !dwarf_hasattr(function, DW_AT_ranges) &&
           !dwarf_hasattr(function, DW_AT_inline);
}

static uint64_t mix_type(uint64_t hash, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    bool has_type = dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type) &&
                    !dwarf_peel_type(&type, &type);
    return hash_mix(hash, has_type ? (uintptr_t)type.addr : 0);
}

/* A sum, since the blocks of a function with code come in another order. */
static uint64_t sum_variables(Dwarf_Die *scope, unsigned depth)
{
    uint64_t sum = 0;
    die_for_each_child(child, scope)
    {
        if (dwarf_tag(&child) == DW_TAG_variable && !dwarf_hasattr(&child, DW_AT_artificial))
            sum += mix_type(1, &child);
        else if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_NESTING)
            sum += sum_variables(&child, depth + 1);
    }
    return sum;
}

/* 0 for a function without variables, which is like too many others. */
static uint64_t shape_of(Dwarf_Die *function)
{
    uint64_t variables = sum_variables(function, 0);
    uint64_t shape =
        mix_type(hash_mix(variables, declared_number(function, DW_AT_decl_file)), function);
    die_for_each_child(child, function)
    {
        /* Members of different classes are folded too, so `this` does not count. */
        if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
            !dwarf_hasattr_integrate(&child, DW_AT_artificial))
            shape = mix_type(shape, &child);
    }
    return variables ? shape : 0;
}

static const struct eliminated_list *eliminated_in(struct eliminated_functions *eliminated,
                                                   Dwarf_Die *unit)
{
    struct map_entry *entry = map_insert(&eliminated->by_unit, (uintptr_t)unit->addr);
    if (entry->pointer)
        return entry->pointer;
    struct eliminated_list *list = entry->pointer = xcalloc(1, sizeof *list);
    AUTO(vector_free) struct dwarf_scopes functions = {0};
    list_defined_functions(unit, &functions);
    vector_for_each (function, &functions)
        if (has_no_code(function) && !dwarf_hasattr_integrate(function, DW_AT_external) &&
            shape_of(function))
            vector_push(list, (struct eliminated_function){shape_of(function), *function});
    return list;
}

void list_fold_candidates(struct eliminated_functions *eliminated, Dwarf_Die *function,
                          struct dwarf_scopes *candidates)
{
    Dwarf_Die definition = definition_of(*function), unit;
    /* With link-time optimisation the code is in other units, and no entry here has any. */
    if (definition.cu != function->cu || !dwarf_hasattr(&definition, DW_AT_inline) ||
        !dwarf_diecu(function, &unit, NULL, NULL))
        return;
    const struct eliminated_list *list = eliminated_in(eliminated, &unit);
    uint64_t shape = list->count ? shape_of(&definition) : 0;
    vector_for_each (candidate, list)
        if (candidate->shape == shape)
            vector_push(candidates, candidate->die);
}
