#include "collect/calls/patch/code_map.h"

#include "base/search.h"
#include "code/decoders.h"
#include "code/jump_table.h"
#include "elf/frame_ranges.h"
#include "elf/segments.h"

enum {
    LONGEST_PADDING = 64,
    LARGEST_SPAN = 1 << 30,
    LONGEST_TABLE = 1 << 14,
    GS_PREFIX = 0x65,
};

struct instruction module_instruction(const struct elf_module *elf, uint64_t address)
{
    struct cursor bytes = elf_bytes_at(elf, address);
    struct instruction instruction = {.address = address, .size = 1, .flow = FLOW_INVALID};
    if (cursor_left(&bytes))
        instruction_decode(elf_module_machine(elf), address, bytes.at, cursor_left(&bytes),
                           &instruction);
    return instruction;
}

uint32_t code_map_function(const struct code_map *map, uint64_t address)
{
    size_t count = map->functions.count;
    size_t at = PARTITION_POINT(i, count, map->functions.items[i].symbol.range.start < address);
    return at < count && map->functions.items[at].symbol.range.start == address ? (uint32_t)at
                                                                                : NO_INDEX;
}

enum frame_state code_map_frame(const struct code_map *map, uint64_t address)
{
    unsigned number;
    int64_t offset;
    struct address_range range;
    if (unwind_cfa_at(map->rules, address, &number, &offset))
        return number == machine_sp_register(MACHINE_X86_64) && offset == 8 ? FRAME_BARE
                                                                            : FRAME_BUILT;
    return elf_frame_range_at(map->elf, address, &range) ? FRAME_BUILT : FRAME_UNKNOWN;
}

/* A thread may be cancelled inside a system call, and must then be where unwind tables cover it. */
static bool is_movable(const struct instruction *instruction)
{
    const uint8_t *bytes = instruction->bytes;
    if (instruction->flow == FLOW_NEXT)
        return !(bytes[0] == 0x0f && bytes[1] == 0x05) && bytes[0] != 0xcd && bytes[0] != 0xcc;
    if (instruction->flow == FLOW_RETURN)
        return true;
    if (instruction->flow > FLOW_RETURN)
        return false;
    if (instruction->target && instruction->flow != FLOW_BRANCH)
        return true;
    struct x86_layout layout = x86_layout_of(instruction);
    if (instruction->flow == FLOW_BRANCH)
        return layout.opcode >= 0x70 && layout.opcode <= 0x8f;
    bool is_near = layout.modrm && (bytes[layout.modrm] & 0x08) == 0;
    return is_near && !layout.uses_segment && !layout.short_addresses &&
           !(instruction->flow == FLOW_CALL && layout.uses_stack_pointer);
}

static void mark_shape(struct code_map *map, const struct instruction *instruction)
{
    code_map_mark(map, instruction->address,
                  instruction->size | (is_movable(instruction) ? BYTE_MOVABLE : 0) |
                      (instruction_falls_through(instruction) ? 0 : BYTE_ENDS) |
                      (instruction->flow == FLOW_CALL ? BYTE_CALLS : 0) |
                      (instruction->is_padding ? BYTE_PADDING : 0));
}

static void mark_targets(struct code_map *map, const struct mapped_function *function,
                         const struct instruction *instruction)
{
    if (instruction->flow == FLOW_CALL) {
        code_map_mark(map, instruction_end(instruction), BYTE_TARGET);
        code_map_mark(map, instruction->target, BYTE_TARGET | BYTE_ENTERED | BYTE_JUMPED_TO);
    } else if (instruction->target) {
        code_map_mark(map, instruction->target, BYTE_TARGET | BYTE_JUMPED_TO);
    }
    code_map_mark(map, instruction->reference, BYTE_TARGET | BYTE_REFERENCED);
    uint64_t constant = (uint64_t)instruction->immediate;
    if (range_holds(map->span, constant) && (range_holds(function->symbol.range, constant) ||
                                             code_map_function(map, constant) != NO_INDEX))
        code_map_mark(map, constant, BYTE_TARGET | BYTE_REFERENCED);
}

static bool is_inside_instruction(const struct code_map *map, uint64_t address)
{
    for (unsigned back = 1; back < BYTE_SIZE; back++)
        if ((code_map_at(map, address - back) & BYTE_SIZE) > back)
            return true;
    return false;
}

/* A table ends at the next one, or at its first entry that leads to no instruction. */
static void mark_tables(struct code_map *map)
{
    addresses_sort_unique(&map->tables);
    vector_for_each (table, &map->tables) {
        struct cursor entries = elf_bytes_at(map->elf, *table);
        uint64_t length =
            table == vector_last(&map->tables) ? LONGEST_TABLE : (table[1] - *table) / 4;
        for (uint64_t i = 0; i < LESSER(length, LONGEST_TABLE); i++) {
            uint64_t target = *table + (uint64_t)(int32_t)cursor_u32(&entries);
            if (entries.failed || !range_holds(map->span, target) ||
                is_inside_instruction(map, target))
                break;
            code_map_mark(map, target, BYTE_TARGET);
        }
    }
}

/* Reads whatever the function refers to as a table of offsets, from itself or from a label. */
static void mark_possible_tables(struct code_map *map, const struct routine *routine)
{
    AUTO(vector_free) struct addresses tables = {0}, labels = {0};
    vector_for_each (instruction, &routine->instructions) {
        if (!instruction->reference || instruction->stores)
            continue;
        struct addresses *kind =
            routine_find(routine, instruction->reference) == NO_INDEX ? &tables : &labels;
        vector_push(kind, instruction->reference);
    }
    addresses_sort_unique(&tables);
    addresses_sort_unique(&labels);
    vector_for_each (table, &tables) {
        vector_push(&map->tables, *table);
        vector_for_each (label, &labels) {
            struct cursor entries = elf_bytes_at(map->elf, *table);
            for (unsigned i = 0; i < LONGEST_TABLE && cursor_left(&entries); i++) {
                uint64_t target = *label + (uint64_t)(int32_t)cursor_u32(&entries);
                if (routine_find_start(routine, target) == NO_INDEX)
                    break;
                code_map_mark(map, target, BYTE_TARGET);
            }
        }
    }
}

static struct cursor constants_at(void *elf, uint64_t address)
{
    return elf_bytes_at(elf, address);
}

static bool has_table(const struct routine *routine, uint64_t address)
{
    vector_for_each (jump, &routine->jumps)
        if (jump->address == address)
            return true;
    return false;
}

static void list_jumps(struct code_map *map, uint32_t index, struct routine *routine)
{
    struct mapped_function *function = &map->functions.items[index];
    bool has_read_tables = false;
    vector_for_each (jump, &routine->instructions) {
        if (!instruction_jumps(jump))
            continue;
        if (!jump->target && !has_read_tables) {
            mark_possible_tables(map, routine);
            routine_find_tables(routine, (struct constants){constants_at, map->elf});
            has_read_tables = true;
        }
        bool is_inside = range_holds(function->symbol.range, jump->target);
        if (jump->target ? is_inside && jump->target != function->symbol.range.start
                         : has_table(routine, jump->address))
            continue;
        if (jump->target && code_map_function(map, jump->target) == NO_INDEX) {
            function->rejoins = true;
            continue;
        }
        if (!is_inside && (jump->flow == FLOW_BRANCH || function->uses_red_zone))
            code_map_mark(map, jump->target, BYTE_SHARES_FRAME);
        vector_push(&map->jumps, (struct mapped_jump){jump->address, jump->target, index});
    }
}

static bool reads_flags_first(const struct routine *routine)
{
    vector_for_each (instruction, &routine->instructions)
        if (instruction->reads_flags || instruction->writes_flags || instruction->flow != FLOW_NEXT)
            return instruction->reads_flags;
    return false;
}

static void scan_function(struct code_map *map, uint32_t index)
{
    struct mapped_function *function = &map->functions.items[index];
    struct address_range range = function->symbol.range;
    struct cursor bytes = elf_bytes_at(map->elf, range.start);
    AUTO(routine_free) struct routine routine = {MACHINE_X86_64, .entry = range.start};
    vector_push(&routine.parts,
                (struct routine_part){range.start, bytes.at,
                                      LESSER(cursor_left(&bytes), range.end - range.start)});
    routine_decode(&routine);
    vector_for_each (instruction, &routine.instructions) {
        function->is_doubtful |= instruction->flow == FLOW_INVALID;
        function->uses_red_zone |= instruction->below_stack;
    }
    function->needs_flags = reads_flags_first(&routine);
    /* Where data lies among the code, only the first straight run is surely code. */
    bool is_sure = true;
    vector_for_each (instruction, &routine.instructions) {
        mark_targets(map, function, instruction);
        if (!is_sure)
            continue;
        mark_shape(map, instruction);
        map->uses_gs |= !function->is_doubtful && instruction->bytes[0] == GS_PREFIX &&
                        (instruction->loads || instruction->stores);
        is_sure = !function->is_doubtful || instruction_falls_through(instruction);
    }
    list_jumps(map, index, &routine);
}

static void scan_gap(struct code_map *map, uint64_t address, uint64_t end)
{
    for (end = LESSER(end, address + LONGEST_PADDING); address < end;) {
        struct instruction instruction = module_instruction(map->elf, address);
        if (!instruction.is_padding || instruction_end(&instruction) > end)
            return;
        mark_shape(map, &instruction);
        address += instruction.size;
    }
}

/* Function pointers, vtables, computed gotos and relocations all show as aligned words. */
static void scan_data(struct code_map *map)
{
    uint64_t start;
    for (size_t i = 0; elf_segment_start(map->elf, i, &start); i++)
        for (struct cursor words = elf_bytes_at(map->elf, (start + 7) & ~UINT64_C(7));
             cursor_left(&words) >= 8;)
            code_map_mark(map, cursor_u64(&words), BYTE_TARGET | BYTE_ENTERED);
}

/* Finds the dead padding, and fixes each instruction that a jump enters in its middle. */
static void settle(struct code_map *map)
{
    bool is_dead = false;
    size_t length = map->span.end - map->span.start;
    for (size_t at = 0, size; at < length; at += size ? size : 1) {
        uint16_t *flags = &map->flags[at];
        size = LESSER((size_t)(*flags & BYTE_SIZE), length - at);
        is_dead &= (*flags & (BYTE_PADDING | BYTE_TARGET)) == BYTE_PADDING;
        for (size_t i = 1; i < size; i++)
            if (flags[i] & BYTE_JUMPED_TO) {
                *flags &= (uint16_t)~BYTE_MOVABLE;
                is_dead = false;
            }
        for (size_t i = 0; is_dead && i < size; i++)
            flags[i] |= BYTE_DEAD;
        is_dead |= (*flags & BYTE_ENDS) != 0;
    }
}

void code_map_build(struct code_map *map, struct elf_module *elf)
{
    *map = (struct code_map){elf, .rules = unwind_table_new(elf)};
    AUTO(vector_free) struct elf_symbols symbols = {0};
    elf_list_functions(elf, &symbols);
    uint64_t covered = 0;
    vector_for_each (symbol, &symbols) {
        if (!map->functions.count)
            map->span.start = symbol->range.start;
        if (!elf_is_code(elf, symbol->range.start) || symbol->range.end <= symbol->range.start ||
            symbol->range.end - map->span.start > LARGEST_SPAN)
            continue;
        vector_push(&map->functions,
                    (struct mapped_function){*symbol, .is_nested = symbol->range.start < covered});
        covered = GREATER(covered, symbol->range.end);
    }
    map->span.end = GREATER(covered, map->span.start) + LONGEST_PADDING;
    map->flags = xcalloc(map->span.end - map->span.start, sizeof *map->flags);

    covered = map->span.start;
    for (uint32_t i = 0; i < map->functions.count; i++) {
        struct address_range range = map->functions.items[i].symbol.range;
        code_map_mark(map, range.start, BYTE_TARGET);
        if (map->functions.items[i].is_nested)
            continue;
        scan_gap(map, covered, range.start);
        scan_function(map, i);
        covered = range.end;
    }
    scan_gap(map, covered, map->span.end);
    scan_data(map);
    mark_tables(map);
    settle(map);
}

void code_map_free(struct code_map *map)
{
    unwind_table_free(map->rules);
    free(map->flags);
    vector_free(&map->functions);
    vector_free(&map->jumps);
    vector_free(&map->tables);
}
