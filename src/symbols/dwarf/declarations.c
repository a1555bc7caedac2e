#include "symbols/dwarf/declarations.h"

#include "base/buffer.h"
#include "base/search.h"
#include "symbols/demangle.h"
#include "symbols/dwarf/spans.h"

#include <dwarf.h>

enum {
    MAX_NESTING = 64,
    MAX_ORIGINS = 8,
    LANGUAGE_CXX_17 = 0x2a,
    LANGUAGE_CXX_20 = 0x2b,
    LANGUAGE_FORTRAN_18 = 0x2d,
};

void declarations_free(struct declarations *declarations)
{
    map_for_each (entry, &declarations->children)
        vector_free(entry->pointer);
    map_free_with_pointers(&declarations->children);
    map_free_with_pointers(&declarations->paths);
}

bool language_is_fortran(int language)
{
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08 || language == LANGUAGE_FORTRAN_18;
}

bool language_is_cxx(int language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == LANGUAGE_CXX_17 || language == LANGUAGE_CXX_20;
}

static bool language_is_flat(int language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_Go || language == DW_LANG_Mips_Assembler;
}

/* libdw knows no parents, but a child lies between its parent and that one's next sibling. */
static bool child_toward(struct declarations *declarations, Dwarf_Die *scope, const Dwarf_Die *goal)
{
    struct map_entry *entry = map_insert(&declarations->children, (uintptr_t)scope->addr);
    struct dwarf_scopes *children = entry->pointer;
    if (!children) {
        children = entry->pointer = xcalloc(1, sizeof *children);
        die_for_each_child(child, scope) vector_push(children, child);
    }
    size_t after = PARTITION_POINT(i, children->count,
                                   (uintptr_t)children->items[i].addr <= (uintptr_t)goal->addr);
    if (after)
        *scope = children->items[after - 1];
    return after && scope->addr != goal->addr;
}

void enclosing_scopes(struct declarations *declarations, Dwarf_Die *die,
                      struct dwarf_scopes *scopes)
{
    Dwarf_Die scope;
    bool inside = dwarf_diecu(die, &scope, NULL, NULL);
    for (unsigned depth = 0;
         inside && depth < MAX_NESTING && child_toward(declarations, &scope, die); depth++)
        vector_push(scopes, scope);
}

static Dwarf_Die follow_links(Dwarf_Die die, bool to_declaration)
{
    Dwarf_Attribute link;
    Dwarf_Die earlier;
    for (unsigned i = 0; i < MAX_ORIGINS; i++) {
        if ((!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
             !(to_declaration && dwarf_attr(&die, DW_AT_specification, &link))) ||
            !dwarf_formref_die(&link, &earlier))
            break;
        die = earlier;
    }
    return die;
}

Dwarf_Die definition_of(Dwarf_Die die)
{
    return follow_links(die, false);
}

Dwarf_Die first_declaration(Dwarf_Die die)
{
    return follow_links(die, true);
}

static void add_defined_functions(Dwarf_Die *scope, unsigned depth, struct dwarf_scopes *functions)
{
    die_for_each_child(child, scope)
    {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration))
            vector_push(functions, child);
        else if ((tag == DW_TAG_namespace || tag == DW_TAG_module) && depth < MAX_NESTING)
            add_defined_functions(&child, depth + 1, functions);
    }
}

void list_defined_functions(Dwarf_Die *unit, struct dwarf_scopes *functions)
{
    add_defined_functions(unit, 0, functions);
}

bool is_class(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static const char *scope_name(Dwarf_Die *scope, const char *member)
{
    const char *name = dwarf_diename(scope);
    switch (dwarf_tag(scope)) {
    case DW_TAG_namespace:
        return name ? name : "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return name ? name : strstr(member, "operator()") ? "{lambda}" : "{unnamed type}";
    case DW_TAG_module:
    case DW_TAG_subprogram:
        return name;
    default:
        return NULL;
    }
}

char *qualified_name(struct declarations *declarations, Dwarf_Die *declaration, const char *name)
{
    struct buffer text = {0};
    AUTO(vector_free) struct dwarf_scopes scopes = {0};
    enclosing_scopes(declarations, declaration, &scopes);
    vector_for_each (scope, &scopes) {
        const char *part = scope_name(scope, name);
        if (part)
            buffer_printf(&text, "%s::", part);
    }
    buffer_append_text(&text, name);
    return buffer_take_text(&text);
}

const char *linkage_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(
        dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute)
            ?: dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));
}

char *declared_name(struct declarations *declarations, Dwarf_Die *function, int language)
{
    const char *linkage = linkage_name(function);
    const char *name = dwarf_diename(function);
    if (linkage && (!name || symbol_is_mangled(linkage)))
        return demangle(linkage);
    if (!name)
        return NULL;
    /* A name with a dot is the symbol of code that the compiler made, such as an OpenMP region. */
    if (language_is_flat(language) || (strchr(name, '.') && !strchr(name, '<')))
        return demangle(name);
    Dwarf_Die declaration = first_declaration(*function);
    return qualified_name(declarations, &declaration, name);
}

/* One header is reached by many paths, and its functions must not count as several. */
static char *plain_path(char *path)
{
    for (char *dot; (dot = strstr(path, "/./"));)
        memmove(dot, dot + 2, strlen(dot + 2) + 1);
    char *resolved = path[0] == '/' && strstr(path, "/../") ? realpath(path, NULL) : NULL;
    if (!resolved)
        return path;
    free(path);
    return resolved;
}

const char *source_path(struct declarations *declarations, Dwarf_Die *unit, const char *name)
{
    if (!name)
        return NULL;
    struct map_entry *entry = map_insert(&declarations->paths, (uintptr_t)name);
    if (!entry->pointer) {
        Dwarf_Attribute attribute;
        const char *folder =
            dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
        bool joined = name[0] != '/' && folder && folder[0] == '/';
        entry->pointer = plain_path(joined ? xformat("%s/%s", folder, name) : xstrdup(name));
    }
    return entry->pointer;
}

/* dwarf_decl_file() takes file 0 for none, which it is not since DWARF 5. */
const char *declared_file(struct declarations *declarations, Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word number;
    Dwarf_Half version;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ||
        !dwarf_cu_die(found.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (!number && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
        return NULL;
    return source_path(declarations, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

uint32_t declared_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number)
               ? 0
               : (uint32_t)number;
}
