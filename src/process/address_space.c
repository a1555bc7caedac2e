#include "process/address_space.h"

#include "base/search.h"
#include "symbols/symbolizer.h"

enum {
    REVIEWS = 25 /* code is copied and moved for a while after its memory is mapped */
};

/* The index of the first mapping that ends after an address. */
static size_t first_after(const struct address_space *space, uint64_t address)
{
    return PARTITION_POINT(i, space->mappings.count, space->mappings.items[i].range.end <= address);
}

void address_space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.range.start >= mapping.range.end)
        return;
    vector_reserve(&space->mappings, space->mappings.count + 2);
    struct mapping *all = space->mappings.items, pieces[3];
    size_t count = space->mappings.count, first = first_after(space, mapping.range.start);
    size_t end = first, added = 0;
    for (; end < count && all[end].range.start < mapping.range.end; end++)
        if (mapping.may_be_copy && all[end].module->elf)
            space->reviewed_at = 0;
    if (mapping.may_be_copy)
        space->reviews_due = REVIEWS;
    if (first < end && all[first].range.start < mapping.range.start) {
        pieces[added] = all[first];
        pieces[added++].range.end = mapping.range.start;
    }
    if (mapping.module)
        pieces[added++] = mapping;
    if (first < end && all[end - 1].range.end > mapping.range.end) {
        pieces[added] = all[end - 1];
        pieces[added++].range.start = mapping.range.end;
    }
    memmove(all + first + added, all + end, (count - end) * sizeof *all);
    memcpy(all + first, pieces, added * sizeof *all);
    space->mappings.count = count - (end - first) + added;
}

void address_space_copy(struct address_space *to, const struct address_space *from)
{
    to->mappings.count = 0;
    to->reviews_due = from->reviews_due;
    vector_for_each (mapping, &from->mappings)
        vector_push(&to->mappings, *mapping);
}

void address_space_free(struct address_space *space)
{
    vector_free(&space->mappings);
}

const struct mapping *address_space_code(const struct address_space *space, uint64_t address)
{
    size_t index = first_after(space, address);
    return index < space->mappings.count && space->mappings.items[index].range.start <= address
               ? &space->mappings.items[index]
               : NULL;
}

static bool spans(const struct mapping *mapping, uint64_t address)
{
    return mapping->module->elf &&
           range_holds(elf_extent(mapping->module->elf), address - mapping->bias);
}

/* A file's data lies next to its code, before or after. */
const struct mapping *address_space_data(const struct address_space *space, uint64_t address)
{
    const struct mapping *all = space->mappings.items;
    size_t index = first_after(space, address);
    if (index < space->mappings.count && spans(&all[index], address))
        return &all[index];
    return index && spans(&all[index - 1], address) ? &all[index - 1] : NULL;
}

char *address_space_data_name(const struct address_space *space, uint64_t address)
{
    const struct mapping *mapping = address_space_data(space, address);
    if (!mapping || elf_module_changed(mapping->module->elf))
        return NULL;
    return variable_name_at(mapping->module->elf, address - mapping->bias);
}
