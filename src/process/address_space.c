#include "process/address_space.h"

#include "base/clock.h"
#include "base/search.h"
#include "process/live_files.h"
#include "symbols/symbolizer.h"

enum {
    REVIEWS = 25, /* code is copied and moved for a while after its memory is mapped */
    FEW_MAPPINGS = 64,
};

static void insert_part(struct address_space *space, struct mapping whole, uint64_t start,
                        uint64_t end)
{
    if (start >= end || !whole.module)
        return;
    whole.range = (struct address_range){start, end};
    range_map_insert(&space->mappings, &whole, sizeof whole);
    if (whole.module->elf)
        map_insert(&space->starts, whole.module->row)->value = start;
}

void address_space_map(struct address_space *space, struct mapping mapping)
{
    struct address_range range = mapping.range;
    if (range.start >= range.end)
        return;
    if (mapping.may_be_copy)
        space->reviews_due = REVIEWS;
    /* A review reads the present, and so may have seen what a file that is mapped now undoes. */
    if (mapping.module && mapping.module->elf && !mapping.is_copy)
        space->reviewed_at = 0;
    for (const struct mapping *next; (next = range_map_after(&space->mappings, range.start)) &&
                                     next->range.start < range.end;) {
        struct mapping old = *next;
        if (mapping.may_be_copy && old.module->elf)
            space->reviewed_at = 0;
        range_map_remove(&space->mappings, old.range.start);
        insert_part(space, old, old.range.start, range.start);
        insert_part(space, old, range.end, old.range.end);
    }
    mapping.is_gone = false;
    insert_part(space, mapping, range.start, range.end);
}

/* Drops the mappings that are gone, or without `drops` only the note of it. */
static struct address_space remake(const struct address_space *space, bool drops)
{
    struct address_space made = *space;
    made.mappings = (struct range_map){0};
    made.starts = (struct map){0};
    made.pruned_at = 0;
    range_map_for_each (struct mapping, mapping, &space->mappings) {
        struct mapping kept = *mapping;
        kept.is_gone = false;
        if (!drops || !mapping->is_gone)
            insert_part(&made, kept, kept.range.start, kept.range.end);
    }
    return made;
}

void address_space_copy(struct address_space *to, const struct address_space *from)
{
    uint32_t pid = to->pid;
    address_space_free(to);
    *to = remake(from, false);
    to->pid = pid;
    to->reviewed_at = 0;
}

void address_space_free(struct address_space *space)
{
    range_map_free(&space->mappings);
    map_free(&space->starts);
    space->pruned_count = 0;
}

/* A mapping stays while anything lies at its addresses, since code may be made data and back. */
static void find_gone(struct address_space *space)
{
    AUTO(process_maps_free) struct process_maps maps;
    process_maps_read(&maps, space->pid);
    const struct maps_line *lines = maps.lines.items;
    space->pruned_count = space->mappings.count;
    range_map_for_each (struct mapping, mapping, &space->mappings) {
        size_t next =
            PARTITION_POINT(i, maps.lines.count, lines[i].map.end <= mapping->range.start);
        mapping->is_gone = maps.lines.count && (next == maps.lines.count ||
                                                lines[next].map.start >= mapping->range.end);
        space->pruned_count -= mapping->is_gone;
    }
    space->pruned_at = clock_now();
}

void address_space_prune(struct address_space *space, uint64_t time)
{
    if (time < space->pruned_at)
        return;
    if (space->pruned_at) {
        AUTO(address_space_free) struct address_space old = *space;
        *space = remake(&old, true);
    }
    if (space->mappings.count > 2 * space->pruned_count + FEW_MAPPINGS)
        find_gone(space);
}

const struct mapping *address_space_code(const struct address_space *space, uint64_t address)
{
    const struct mapping *mapping = range_map_after(&space->mappings, address);
    return mapping && mapping->range.start <= address ? mapping : NULL;
}

const struct mapping *address_space_module(const struct address_space *space, module_id module)
{
    const struct map_entry *start = map_find(&space->starts, module);
    const struct mapping *last = start ? address_space_code(space, start->value) : NULL;
    if (!start || (last && last->module->row == module))
        return last;
    range_map_for_each (const struct mapping, mapping, &space->mappings)
        if (mapping->module->row == module)
            return mapping;
    return NULL;
}

static bool spans(const struct mapping *mapping, uint64_t address)
{
    return mapping->module->elf &&
           range_holds(elf_extent(mapping->module->elf), address - mapping->bias);
}

/* A file's data lies next to its code, before or after. */
const struct mapping *address_space_data(const struct address_space *space, uint64_t address)
{
    const struct mapping *next = range_map_after(&space->mappings, address);
    if (next && spans(next, address))
        return next;
    const struct mapping *before =
        range_map_before(&space->mappings, next ? next->range.start : UINT64_MAX);
    return before && spans(before, address) ? before : NULL;
}

char *address_space_data_name(const struct address_space *space, uint64_t address)
{
    const struct mapping *mapping = address_space_data(space, address);
    if (!mapping || elf_module_changed(mapping->module->elf))
        return NULL;
    return variable_name_at(mapping->module->elf, address - mapping->bias);
}
