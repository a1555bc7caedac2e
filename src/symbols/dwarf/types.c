#include "symbols/dwarf/types.h"

#include "base/buffer.h"
#include "symbols/dwarf/spans.h"

#include <dwarf.h>
#include <inttypes.h>

enum {
    MOST_DEPTH = 12, /* which also ends the cycles of a damaged file */
    MOST_REACHED = 256,
    MOST_MEMBERS = 512,
};

bool type_of(Dwarf_Die *die, struct data_type *type)
{
    Dwarf_Attribute attribute;
    Dwarf_Die named;
    struct data_type found = {0};
    if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &named) ||
        dwarf_peel_type(&named, &found.die))
        return false;
    if (dwarf_attr(&found.die, DW_AT_signature, &attribute))
        dwarf_formref_die(&attribute, &found.die);
    for (unsigned depth = 0; depth < MOST_DEPTH && !dwarf_diename(&named); depth++)
        if (dwarf_tag(&named) == dwarf_tag(&found.die) ||
            !dwarf_formref_die(dwarf_attr(&named, DW_AT_type, &attribute), &named))
            break;
    found.alias = dwarf_tag(&named) == DW_TAG_typedef ? dwarf_diename(&named) : NULL;
    found.tag = dwarf_tag(&found.die);
    Dwarf_Word size;
    found.size = dwarf_aggregate_size(&found.die, &size) ? 0 : size;
    *type = found;
    return true;
}

static bool inner_type(struct data_type outer, struct data_type *inner)
{
    return type_of(&outer.die, inner);
}

bool type_is_record(const struct data_type *type)
{
    return type->size && (type->tag == DW_TAG_structure_type || type->tag == DW_TAG_class_type);
}

bool type_is_pointer(const struct data_type *type)
{
    return type->tag == DW_TAG_pointer_type || type->tag == DW_TAG_reference_type ||
           type->tag == DW_TAG_rvalue_reference_type;
}

struct data_type type_element(struct data_type type)
{
    for (unsigned depth = 0; depth < MOST_DEPTH && type.tag == DW_TAG_array_type; depth++)
        inner_type(type, &type);
    return type;
}

static bool is_in_c(Dwarf_Die die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(&die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

static char *name_within(struct data_type type, unsigned depth)
{
    const char *name = dwarf_diename(&type.die);
    if (type.alias && !(name && type_is_record(&type) && !depth))
        return xstrdup(type.alias);
    if (name)
        return xformat(
            "%s%s", type.tag == DW_TAG_structure_type && is_in_c(type.die) ? "struct " : "", name);
    struct data_type inner = {0};
    if (depth == MOST_DEPTH || (!type_is_pointer(&type) && type.tag != DW_TAG_array_type))
        return xstrdup("(unnamed)");
    AUTO_FREE char *rest =
        inner_type(type, &inner) ? name_within(inner, depth + 1) : xstrdup("void");
    if (type_is_pointer(&type))
        return xformat("%s *", rest);
    return inner.size && type.size ? xformat("%s[%" PRIu64 "]", rest, type.size / inner.size)
                                   : xformat("%s[]", rest);
}

char *type_name(const struct data_type *type)
{
    return name_within(*type, 0);
}

static bool find_offset(Dwarf_Die *member, int parent_tag, Dwarf_Word *offset)
{
    Dwarf_Attribute attribute;
    *offset = 0;
    if (dwarf_attr(member, DW_AT_data_member_location, &attribute))
        return !dwarf_formudata(&attribute, offset);
    if (dwarf_formudata(dwarf_attr(member, DW_AT_data_bit_offset, &attribute), offset))
        return parent_tag == DW_TAG_union_type;
    *offset /= 8;
    return true;
}

static void add_members(struct data_type record, uint64_t start, unsigned depth,
                        struct members *members)
{
    die_for_each_child(child, &record.die)
    {
        int tag = dwarf_tag(&child);
        struct member member = {.name = dwarf_diename(&child)};
        Dwarf_Word offset;
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || members->count == MOST_MEMBERS ||
            !find_offset(&child, record.tag, &offset) || !type_of(&child, &member.type))
            continue;
        member.offset = start + offset;
        int bits = dwarf_bitsize(&child);
        if (bits > 0 && dwarf_hasattr(&child, DW_AT_data_bit_offset))
            member.type.size = ((unsigned)bits + 7) / 8;
        if (member.name)
            vector_push(members, member);
        else if (depth < MOST_DEPTH)
            add_members(member.type, member.offset, depth + 1, members);
    }
}

void type_members(const struct data_type *record, struct members *members)
{
    add_members(*record, 0, 0, members);
}

/* Steps into the element or member that holds a byte. `path` may be NULL. */
static bool descend(struct data_type *type, uint64_t *offset, struct buffer *path)
{
    struct data_type element;
    if (type->tag == DW_TAG_array_type && inner_type(*type, &element) && element.size) {
        if (path)
            buffer_printf(path, "[%" PRIu64 "]", *offset / element.size);
        *offset %= element.size;
        *type = element;
        return true;
    }
    AUTO(vector_free) struct members members = {0};
    if (type_is_record(type))
        type_members(type, &members);
    vector_for_each (member, &members) {
        if (*offset - member->offset >= member->type.size)
            continue;
        /* The standard library's own members mean nothing to its users. */
        if (path && member->name[0] != '_')
            buffer_printf(path, ".%s", member->name);
        *offset -= member->offset;
        *type = member->type;
        return true;
    }
    return false;
}

bool type_has_scalar(const struct data_type *type, uint64_t offset, uint64_t size)
{
    struct data_type part = *type;
    for (unsigned depth = 0; depth < MOST_DEPTH && descend(&part, &offset, NULL);)
        depth++;
    return part.tag == DW_TAG_union_type ||
           (!type_is_record(&part) && !offset && size == part.size);
}

char *type_path(const struct data_type *type, uint64_t offset)
{
    struct buffer path = {0};
    struct data_type part = *type;
    for (unsigned depth = 0; depth < MOST_DEPTH && descend(&part, &offset, &path);)
        depth++;
    return buffer_take_text(&path);
}

static void reach(struct data_type type, unsigned depth, struct data_types *records)
{
    if (depth == MOST_DEPTH || records->count == MOST_REACHED)
        return;
    if ((type_is_pointer(&type) || type.tag == DW_TAG_array_type) && inner_type(type, &type)) {
        reach(type, depth + 1, records);
        return;
    }
    if (!type_is_record(&type))
        return;
    vector_for_each (record, records)
        if (record->die.addr == type.die.addr)
            return;
    vector_push(records, type);
    AUTO(vector_free) struct members members = {0};
    type_members(&type, &members);
    vector_for_each (member, &members)
        reach(member->type, depth + 1, records);
    /* A container may hold its elements through untyped pointers. */
    die_for_each_child(child, &type.die)
    {
        struct data_type argument;
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter && type_of(&child, &argument))
            reach(argument, depth + 1, records);
    }
}

void type_reach_records(const struct data_type *type, struct data_types *records)
{
    reach(*type, 0, records);
}
