#include "symbols/identity/signatures.h"

#include "base/buffer.h"
#include "base/system/file.h"
#include "symbols/dwarf/spans.h"

#include <dwarf.h>
#include <string.h>

/* Damaged entries may refer to each other in a circle. */
enum {
    MOST_STEPS = 400
};

struct signature_printer {
    struct declarations *declarations;
    struct buffer text;
    unsigned steps;
};

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static const char *demangled_base_type(const char *name)
{
    static const char *const spellings[][2] = {{"short int", "short"},
                                               {"short unsigned int", "unsigned short"},
                                               {"long int", "long"},
                                               {"long unsigned int", "unsigned long"},
                                               {"long long int", "long long"},
                                               {"long long unsigned int", "unsigned long long"},
                                               {"__int128 unsigned", "unsigned __int128"}};
    for (size_t i = 0; i < LENGTH(spellings); i++)
        if (!strcmp(name, spellings[i][0]))
            return spellings[i][1];
    return name;
}

static void print_parameters(struct signature_printer *printer, Dwarf_Die *function, bool *any);

/* `is_outermost`: a const there is no part of a function's type. */
static void print_type_of(struct signature_printer *printer, Dwarf_Die *die, bool is_outermost)
{
    Dwarf_Die type, named;
    if (++printer->steps > MOST_STEPS || !type_of(die, &type)) {
        buffer_append_text(&printer->text, "void");
        return;
    }
    int tag = dwarf_tag(&type);
    const char *name = dwarf_diename(&type), *suffix = "";
    /* A class without a name is known by that of its typedef. */
    if (tag == DW_TAG_typedef && type_of(&type, &named) && is_class(&named) &&
        !dwarf_diename(&named))
        tag = DW_TAG_class_type;
    switch (tag) {
    case DW_TAG_base_type:
    case DW_TAG_unspecified_type:
        buffer_append_text(&printer->text, demangled_base_type(name ? name : "?"));
        return;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type: {
        AUTO_FREE char *qualified =
            qualified_name(printer->declarations, &type, name ? name : "{unnamed type}");
        buffer_append_text(&printer->text, qualified);
        return;
    }
    case DW_TAG_subroutine_type:
        print_type_of(printer, &type, false);
        buffer_append_text(&printer->text, " (");
        print_parameters(printer, &type, &(bool){false});
        buffer_append_text(&printer->text, ")");
        return;
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
        suffix = is_outermost ? "" : tag == DW_TAG_const_type ? " const" : " volatile";
        break;
    case DW_TAG_typedef:
    case DW_TAG_restrict_type:
        break;
    default:
        is_outermost = false;
        suffix = tag == DW_TAG_reference_type          ? "&"
                 : tag == DW_TAG_rvalue_reference_type ? "&&"
                 : tag == DW_TAG_array_type            ? " []"
                                                       : "*";
    }
    print_type_of(printer, &type, is_outermost);
    buffer_append_text(&printer->text, suffix);
}

static void print_parameters(struct signature_printer *printer, Dwarf_Die *function, bool *any)
{
    die_for_each_child(child, function)
    {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_GNU_formal_parameter_pack && ++printer->steps <= MOST_STEPS)
            print_parameters(printer, &child, any);
        if ((tag != DW_TAG_formal_parameter && tag != DW_TAG_unspecified_parameters) ||
            dwarf_hasattr_integrate(&child, DW_AT_artificial))
            continue;
        buffer_append_text(&printer->text, *any ? ", " : "");
        *any = true;
        if (tag == DW_TAG_formal_parameter)
            print_type_of(printer, &child, true);
        else
            buffer_append_text(&printer->text, "...");
    }
}

/* It shows in the type of `this`, the first artificial parameter. */
static bool is_const_member(Dwarf_Die *function)
{
    die_for_each_child(child, function)
    {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        Dwarf_Die type;
        return dwarf_hasattr_integrate(&child, DW_AT_artificial) && type_of(&child, &type) &&
               !dwarf_peel_type(&type, &type) && type_of(&type, &type) &&
               dwarf_tag(&type) == DW_TAG_const_type;
    }
    return false;
}

/* With -g1 no function has parameters, and its unit has no types. */
static bool unit_has_types(Dwarf_Die *die)
{
    Dwarf_Die unit;
    if (!dwarf_diecu(die, &unit, NULL, NULL))
        return false;
    die_for_each_child(child, &unit)
    {
        if (dwarf_tag(&child) == DW_TAG_base_type || dwarf_hasattr(&child, DW_AT_type))
            return true;
    }
    return false;
}

char *declared_signature(struct declarations *declarations, Dwarf_Die *declaration,
                         const char *name)
{
    struct signature_printer printer = {.declarations = declarations};
    bool any = false;
    buffer_printf(&printer.text, "%s(", name);
    print_parameters(&printer, declaration, &any);
    buffer_printf(&printer.text, ")%s%s", is_const_member(declaration) ? " const" : "",
                  dwarf_hasattr(declaration, DW_AT_reference)          ? " &"
                  : dwarf_hasattr(declaration, DW_AT_rvalue_reference) ? " &&"
                                                                       : "");
    AUTO_FREE char *signature = buffer_take_text(&printer.text);
    return any || unit_has_types(declaration) ? TAKE(signature) : NULL;
}

static void print_place(struct signature_printer *printer, Dwarf_Die *type)
{
    const char *file = declared_file(printer->declarations, type, DW_AT_decl_file);
    if (!file)
        return;
    uint32_t column = declared_number(type, DW_AT_decl_column);
    AUTO_FREE char *place = xformat(column ? "%s:%u:%u" : "%s:%u", path_base(file),
                                    declared_number(type, DW_AT_decl_line), column);
    if (!strstr(buffer_text(&printer->text), place))
        buffer_printf(&printer->text, "%s%s", printer->text.size ? " " : "with ", place);
}

static void print_local_types(struct signature_printer *printer, Dwarf_Die *die);

static void print_local_arguments(struct signature_printer *printer, Dwarf_Die *instance)
{
    die_for_each_child(child, instance)
    {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_GNU_template_parameter_pack && ++printer->steps <= MOST_STEPS)
            print_local_arguments(printer, &child);
        Dwarf_Die type = child;
        while (tag == DW_TAG_template_type_parameter && !is_class(&type) &&
               ++printer->steps <= MOST_STEPS && type_of(&type, &type))
            continue;
        if (tag == DW_TAG_template_type_parameter && is_class(&type))
            print_local_types(printer, &type);
    }
}

/* For a function or a class, and then for all that encloses it. */
static void print_local_types(struct signature_printer *printer, Dwarf_Die *die)
{
    AUTO(vector_free) struct dwarf_scopes scopes = {0};
    enclosing_scopes(printer->declarations, die, &scopes);
    vector_push(&scopes, *die);
    bool is_local = false;
    vector_for_each (scope, &scopes) {
        const char *name = dwarf_diename(scope);
        int tag = dwarf_tag(scope);
        if (is_class(scope) && (is_local || !name))
            print_place(printer, scope);
        is_local |= tag == DW_TAG_subprogram || (tag == DW_TAG_namespace && !name);
        /* GCC spells a local type with parentheses or as {anonymous}. */
        if (name && strchr(name, '<') && strpbrk(strchr(name, '<'), "({") &&
            ++printer->steps <= MOST_STEPS)
            print_local_arguments(printer, scope);
    }
}

char *local_type_places(struct declarations *declarations, Dwarf_Die *declaration)
{
    struct signature_printer printer = {.declarations = declarations};
    print_local_types(&printer, declaration);
    AUTO_FREE char *places = buffer_take_text(&printer.text);
    return *places ? TAKE(places) : NULL;
}
