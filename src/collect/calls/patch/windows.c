#include "collect/calls/patch/windows.h"

enum {
    SHORT_REACH = 127,
};

struct patch_window *windows_at(const struct patch_windows *windows, uint64_t address)
{
    const struct map_entry *entry = map_find(&windows->by_start, address);
    return entry ? &windows->list.items[entry->value] : NULL;
}

void windows_free(struct patch_windows *windows)
{
    vector_free(&windows->list);
    map_free(&windows->by_start);
    map_free(&windows->by_end);
}

static bool is_free(unsigned flags)
{
    return (flags & (BYTE_MOVABLE | BYTE_TAKEN | BYTE_DEAD)) == BYTE_MOVABLE;
}

static bool is_spare(unsigned flags)
{
    return (flags & (BYTE_DEAD | BYTE_TAKEN)) == BYTE_DEAD;
}

/* From a free instruction, as far as is needed or possible. */
static uint64_t grow_forward(const struct code_map *map, uint64_t start, unsigned size)
{
    unsigned last = code_map_at(map, start);
    uint64_t end = start + (last & BYTE_SIZE);
    while (end - start < size && !(last & BYTE_ENDS)) {
        unsigned next = code_map_at(map, end);
        if (!is_free(next) || (next & (BYTE_TARGET | BYTE_CALLS)))
            break;
        last = next;
        end += next & BYTE_SIZE;
    }
    while (end - start < size && (last & BYTE_ENDS) && is_spare(code_map_at(map, end)))
        end++;
    return end;
}

/* The instruction that alone leads to an address, or 0. */
static uint64_t only_way_to(const struct code_map *map, uint64_t address)
{
    for (unsigned size = 1; size <= LONGEST_INSTRUCTION; size++) {
        unsigned flags = code_map_at(map, address - size);
        if ((flags & BYTE_SIZE) == size)
            return (code_map_at(map, address) & BYTE_TARGET) ||
                           (flags & (BYTE_ENDS | BYTE_CALLS | BYTE_DEAD))
                       ? 0
                       : address - size;
    }
    return 0;
}

static void take(struct code_map *map, uint64_t start, uint64_t end)
{
    while (start < end)
        code_map_mark(map, start++, BYTE_TAKEN);
}

static void add(struct patch_windows *windows, struct code_map *map, uint64_t start, uint64_t end,
                uint64_t island)
{
    take(map, start, end);
    map_insert(&windows->by_start, start)->value = windows->list.count;
    map_insert(&windows->by_end, end)->value = windows->list.count;
    vector_push(&windows->list, (struct patch_window){start, island, (uint32_t)(end - start),
                                                      .function = NO_INDEX});
}

static bool extend(struct patch_windows *windows, struct code_map *map, uint64_t old_end,
                   uint64_t end)
{
    const struct map_entry *entry = map_find(&windows->by_end, old_end);
    if (!entry)
        return false;
    uint64_t index = entry->value;
    take(map, old_end, end);
    windows->list.items[index].size += (uint32_t)(end - old_end);
    map_remove(&windows->by_end, old_end);
    map_insert(&windows->by_end, end)->value = index;
    return true;
}

static bool cover_plainly(struct patch_windows *windows, struct code_map *map, uint64_t start)
{
    uint64_t end = grow_forward(map, start, NEAR_JUMP_SIZE);
    while (end - start < NEAR_JUMP_SIZE) {
        uint64_t before = only_way_to(map, start);
        if (!before || !is_free(code_map_at(map, before)))
            return before && extend(windows, map, start, end);
        start = before;
    }
    add(windows, map, start, end, 0);
    return true;
}

static uint64_t island_in_padding(struct code_map *map, struct address_range reach)
{
    unsigned run = 0;
    for (uint64_t at = reach.start; at < reach.end + NEAR_JUMP_SIZE - 1; at++) {
        run = is_spare(code_map_at(map, at)) ? run + 1 : 0;
        if (run == NEAR_JUMP_SIZE) {
            take(map, at + 1 - run, at + 1);
            return at + 1 - run;
        }
    }
    return 0;
}

/* A window of twice the needed size has room for an island. */
static uint64_t island_in_code(struct patch_windows *windows, struct code_map *map,
                               struct address_range reach)
{
    for (uint64_t island = reach.start; island < reach.end; island++) {
        uint64_t start = island - NEAR_JUMP_SIZE;
        if (!is_free(code_map_at(map, start)) || (code_map_at(map, start) & BYTE_CALLS))
            continue;
        uint64_t end = grow_forward(map, start, 2 * NEAR_JUMP_SIZE);
        if (end >= island + NEAR_JUMP_SIZE) {
            add(windows, map, start, end, 0);
            return island;
        }
    }
    return 0;
}

static bool cover_with_island(struct patch_windows *windows, struct code_map *map, uint64_t start)
{
    uint64_t end = grow_forward(map, start, SHORT_JUMP_SIZE), from = start + SHORT_JUMP_SIZE;
    if (end < from)
        return false;
    struct address_range reach = {from - LESSER(from, SHORT_REACH + 1), from + SHORT_REACH + 1};
    take(map, start, end);
    uint64_t island = island_in_padding(map, reach);
    if (!island)
        island = island_in_code(windows, map, reach);
    if (island)
        add(windows, map, start, end, island);
    for (uint64_t at = start; !island && at < end; at++)
        map->flags[at - map->span.start] &= (uint16_t)~BYTE_TAKEN;
    return island != 0;
}

static bool cover_up_to_call(struct patch_windows *windows, struct code_map *map, uint64_t start)
{
    for (uint64_t end = start; end - start < NEAR_JUMP_SIZE;) {
        unsigned flags = code_map_at(map, end);
        struct instruction instruction = module_instruction(map->elf, end);
        if (!is_free(flags) || (end > start && (flags & BYTE_TARGET)))
            return false;
        end += instruction.size;
        if (instruction.flow == FLOW_NEXT)
            continue;
        if (instruction.flow != FLOW_CALL || end - start < NEAR_JUMP_SIZE ||
            end - start > LONGEST_INSTRUCTION)
            return false;
        add(windows, map, start, end, 0);
        vector_last(&windows->list)->ends_in_call = true;
        return true;
    }
    return false;
}

bool windows_cover(struct patch_windows *windows, struct code_map *map, uint64_t address,
                   enum window_kind kind)
{
    unsigned flags = code_map_at(map, address);
    if (!is_free(flags))
        return (flags & (BYTE_TAKEN | BYTE_DEAD)) == BYTE_TAKEN;
    if (kind == WINDOW_WITH_CALL)
        return cover_up_to_call(windows, map, address);
    if (flags & BYTE_CALLS)
        return false;
    return kind == WINDOW_WITH_ISLAND ? cover_with_island(windows, map, address)
                                      : cover_plainly(windows, map, address);
}
