#include "collect/calls/inlined.h"

#include "process/naming/sites.h"
#include "store/tables/calls/uncounted.h"

#include <dwarf.h>

static void add_frames(struct store *store, run_id run, site_id site)
{
    for (; site_at(store, site)->inlined_at; site = site_at(store, site)->inlined_at)
        uncounted_intern(store, &(struct uncounted){run, site_at(store, site)->function,
                                                    text_intern(store, "it was inlined"), true});
}

void inlined_list(struct store *store, run_id run, struct modules *modules, module_id module,
                  uint64_t address)
{
    struct symbolizer *symbolizer = modules_symbolizer(modules, module);
    AUTO(vector_free) struct dwarf_scopes pending = {0};
    if (!symbolizer_scopes(symbolizer, address, &pending) || pending.count < 2)
        return;
    pending.items[0] = pending.items[1];
    pending.count = 1;
    while (pending.count) {
        Dwarf_Die scope = pending.items[--pending.count], child;
        Dwarf_Addr base, start = 0, end = 0;
        ptrdiff_t next = 0;
        while (dwarf_tag(&scope) == DW_TAG_inlined_subroutine && start == end &&
               (next = dwarf_ranges(&scope, next, &base, &start, &end)) > 0)
            continue;
        if (start < end)
            add_frames(store, run,
                       site_of_place(store, module, symbolizer_place(symbolizer, start)));
        for (int more = dwarf_child(&scope, &child); !more; more = dwarf_siblingof(&child, &child))
            if (dwarf_tag(&child) == DW_TAG_inlined_subroutine ||
                dwarf_tag(&child) == DW_TAG_lexical_block)
                vector_push(&pending, child);
    }
}
