#include "symbols/identity/call_sites.h"

#include "arch/jump.h"
#include "base/text/lines.h"
#include "unwind/table.h"

#include <dwarf.h>
#include <string.h>

static bool returns_to(Dwarf_Die *site, uint64_t address)
{
    int tag = dwarf_tag(site);
    Dwarf_Attribute attribute;
    Dwarf_Addr found;
    return (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
           !dwarf_formaddr(dwarf_attr(site,
                                      tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc,
                                      &attribute),
                           &found) &&
           found == address;
}

/* Optimised code has an entry for each call, in any of the scopes around it. */
static bool find_origin(const struct dwarf_scopes *scopes, uint64_t return_address,
                        Dwarf_Die *origin)
{
    Dwarf_Attribute link;
    for (size_t i = scopes->count; i-- > 1;)
        die_for_each_child(site, &scopes->items[i])
        {
            if (returns_to(&site, return_address))
                return dwarf_formref_die(dwarf_attr(&site, DW_AT_call_origin, &link)
                                             ?: dwarf_attr(&site, DW_AT_abstract_origin, &link),
                                         origin);
        }
    return false;
}

static const char *full_name(struct function_identity identity)
{
    return identity.signature ? identity.signature : identity.name;
}

/* Whether an entry for the call can be believed. Within their unit, GCC calls the target of its
 * wrappers in their place. A caller that was folded itself has the entries of only one of its
 * functions. */
static bool origin_is_as_written(const struct folded_code *code, const struct dwarf_scopes *scopes,
                                 const struct source_place *place)
{
    return !place->folded && !(code && code->redirecting_unit == scopes->items[0].cu);
}

/* GCC splits NAME.part.0 off a function, and the destructor that frees an object (D0) calls the one
 * that does not. Neither is recursion. */
static void drop_own_head(struct identities *identities, const struct elf_symbol *target,
                          struct source_place *place)
{
    struct elf_symbol caller;
    bool is_part = strstr(target->name, ".part."), is_inlined = place->frames.count > 1;
    if (!is_part && !strstr(target->name, "D1Ev") && !strstr(target->name, "D2Ev"))
        return;
    const char *name = vector_last(&place->frames)->function.name;
    if (!texts_equal(name, identity_of_symbol(identities, target).name))
        return;
    if (is_inlined)
        place->frames.count -= is_part;
    else if (elf_function_at(identities->module, place->address, &caller) && caller.name)
        place->calls_own_part =
            is_part ? !strstr(caller.name, ".part.") : strstr(caller.name, "D0Ev") != NULL;
}

void describe_call(struct folding *folding, const struct dwarf_scopes *scopes,
                   struct source_place *place)
{
    struct identities *identities = folding->identities;
    struct code_view view = module_code_view(identities->module);
    uint64_t address = direct_callee_before(&view, place->address + 1);
    struct elf_symbol target;
    const struct folded_code *code = NULL;
    if (address && elf_function_at(identities->module, address, &target) &&
        target.range.start == address) {
        if (!target.name)
            return;
        /* A stub has the name that was called, and so has the jump that GCC leaves of a function.
         */
        if (elf_symbol_is_stub(&target) || direct_jump_target(&view, address)) {
            const char *name = full_name(identity_of_symbol(identities, &target));
            place->callee = name;
            place->callee_length = strcspn(name, "@");
        }
        drop_own_head(identities, &target, place);
        if (!(code = folded_code_of(folding, &target)))
            return;
        place->callee = NULL;
    }
    Dwarf_Die origin;
    if (scopes->count < 2 || !origin_is_as_written(code, scopes, place) ||
        !find_origin(scopes, place->address + 1, &origin))
        return;
    place->callee = full_name(identity_of_entry(identities, &origin, dwarf_srclang(scopes->items)));
    place->callee_length = place->callee ? strlen(place->callee) : 0;
}
