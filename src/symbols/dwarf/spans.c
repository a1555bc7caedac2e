#include "symbols/dwarf/spans.h"

#include "base/search.h"

enum {
    MAX_OVERLAPPING = 8
};

bool die_spans_add(struct die_spans *spans, const struct elf_module *module, Dwarf_Die *die)
{
    bool any = false;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0; any = true) {
        /* Linkers move the code that they drop to address 0 or 1. */
        if (start > 1 && start < end && elf_is_code(module, start))
            vector_push(spans, (struct die_span){{start, end}, *die});
    }
    return any;
}

/* Of the entries that claim one piece of code, the first in the file is found. */
static int compare_spans(const void *left, const void *right)
{
    const struct die_span *a = left, *b = right;
    int order = COMPARE(a->range.start, b->range.start);
    return order ? order : COMPARE((uintptr_t)b->die.addr, (uintptr_t)a->die.addr);
}

void die_spans_sort(struct die_spans *spans)
{
    vector_sort(spans, compare_spans);
}

static size_t count_up_to(const struct die_spans *spans, uint64_t address)
{
    return PARTITION_POINT(i, spans->count, spans->items[i].range.start <= address);
}

void die_spans_starting(const struct die_spans *spans, uint64_t start, struct dwarf_scopes *dies)
{
    for (size_t i = count_up_to(spans, start); i-- && spans->items[i].range.start == start;)
        vector_push(dies, spans->items[i].die);
}

bool die_spans_find(const struct die_spans *spans, uint64_t address, Dwarf_Die *die)
{
    size_t after = count_up_to(spans, address);
    for (size_t i = after; i > 0 && after - i < MAX_OVERLAPPING; i--) {
        if (address < spans->items[i - 1].range.end) {
            *die = spans->items[i - 1].die;
            return true;
        }
    }
    return false;
}
