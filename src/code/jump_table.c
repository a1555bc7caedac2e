#include "code/jump_table.h"

enum {
    LONGEST_SLICE = 24, /* instructions between a jump and the check of its index */
    MOST_ENTRIES = 1 << 14,
};

/* What the instructions before a jump show of its table. */
struct table_use {
    uint64_t table;
    uint64_t anchor; /* the code that narrow entries count from */
    uint64_t length; /* 0: not known */
    unsigned entry_size;
    uint32_t bases; /* the registers that the load reads */
    bool adds;      /* something is added to the entry */
};

static bool is_word_sized(const struct routine *routine, const struct table_use *use)
{
    return use->entry_size == (routine->machine == MACHINE_I386 ? 4U : 8U);
}

static void note_producer(const struct routine *routine, const struct instruction *instruction,
                          struct table_use *use)
{
    if (!use->entry_size && instruction->indexed_load) {
        use->entry_size = instruction->indexed_load;
        use->bases = instruction->reads;
    }
    use->adds |= !use->entry_size && __builtin_popcount(instruction->reads) == 2;
    if (routine_find_start(routine, instruction->reference) != NO_INDEX)
        use->anchor = instruction->reference;
    else if (!use->table && (!instruction->loads || instruction->indexed_load))
        use->table = instruction->reference;
}

static struct table_use trace_back(const struct routine *routine, uint32_t jump)
{
    const struct instruction *all = routine->instructions.items;
    struct table_use use = {0};
    uint32_t wanted = all[jump].reads;
    note_producer(routine, &all[jump], &use);
    for (uint32_t i = jump; routine_adjoins(routine, i) && jump - i < LONGEST_SLICE;) {
        const struct instruction *instruction = &all[--i];
        if (instruction->flow == FLOW_CALL)
            break;
        if (instruction->is_compare && use.entry_size && (instruction->reads & wanted) &&
            instruction->immediate > 0) {
            use.length = (uint64_t)instruction->immediate + 1;
            break;
        }
        if (!(instruction->writes & wanted))
            continue;
        note_producer(routine, instruction, &use);
        /* Unoptimised code scales the index first, and then loads from a plain address. */
        if (!use.entry_size && instruction->loads && routine->machine != MACHINE_AARCH64)
            use.entry_size = use.adds || routine->machine == MACHINE_I386 ? 4 : 8;
        wanted = (wanted & ~instruction->writes) | instruction->reads;
    }
    return use;
}

static uint64_t entry_target(const struct routine *routine, const struct table_use *use,
                             uint64_t entry, bool is_signed)
{
    uint64_t sign = is_signed ? UINT64_C(1) << (8 * use->entry_size - 1) : 0;
    uint64_t offset = (entry ^ sign) - sign;
    if (is_word_sized(routine, use))
        return entry;
    if (use->entry_size == 4)
        return (use->anchor ? use->anchor : use->table) + offset;
    return use->anchor + 4 * offset;
}

/* A table of unknown length ends at the next thing that the code names, or at its first entry that
 * leads to no instruction. */
static bool read_table(const struct routine *routine, struct constants constants,
                       const struct table_use *use, bool is_signed, struct addresses *targets)
{
    if (!use->table || !use->entry_size || (use->entry_size < 4 && (!use->length || !use->anchor)))
        return false;
    uint64_t length = use->length ? LESSER(use->length, MOST_ENTRIES) : MOST_ENTRIES;
    vector_for_each (instruction, &routine->instructions)
        if (instruction->reference > use->table && !instruction->is_page)
            length = LESSER(length, (instruction->reference - use->table) / use->entry_size);
    struct cursor entries = constants.bytes_at(constants.context, use->table);
    targets->count = 0;
    while (targets->count < length) {
        uint64_t entry = cursor_unsigned(&entries, use->entry_size);
        uint64_t target = entry_target(routine, use, entry, is_signed);
        /* Cases that cannot occur may point just past the function. */
        bool past_end = routine_find(routine, target) == NO_INDEX && targets->count &&
                        routine_find(routine, target - 1) != NO_INDEX;
        if (entries.failed || (routine_find_start(routine, target) == NO_INDEX && !past_end))
            break;
        vector_push(targets, past_end ? targets->items[0] : target);
    }
    return targets->count >= (use->entry_size < 4 ? length : 2);
}

static bool read_either_sign(const struct routine *routine, struct constants constants,
                             const struct table_use *use, struct addresses *targets)
{
    struct addresses other = {0};
    bool as_signed = read_table(routine, constants, use, true, targets);
    if (use->entry_size >= 4)
        return as_signed;
    /* GCC's narrow entries are signed and Clang's are not. Clang counts from its first case. */
    bool as_unsigned = read_table(routine, constants, use, false, &other);
    if (as_unsigned && !as_signed) {
        vector_free(targets);
        *targets = other;
        return true;
    }
    vector_free(&other);
    return as_signed;
}

/* In a loop, the table's address is often put in a register long before. The nearest is tried
 * first. */
static bool find_hoisted(const struct routine *routine, struct constants constants, uint32_t jump,
                         struct table_use *use, struct addresses *targets)
{
    size_t count = routine->instructions.count;
    for (size_t back = 1; back < count; back++) {
        const struct instruction *instruction =
            &routine->instructions.items[(jump + count - back) % count];
        if (!(instruction->writes & use->bases) || !instruction->reference || instruction->loads)
            continue;
        use->table = instruction->reference;
        if (read_either_sign(routine, constants, use, targets))
            return true;
    }
    return false;
}

void routine_find_tables(struct routine *routine, struct constants constants)
{
    for (uint32_t i = 0; i < routine->instructions.count; i++) {
        const struct instruction *instruction = &routine->instructions.items[i];
        if (instruction->flow != FLOW_JUMP || instruction->target)
            continue;
        struct table_use use = trace_back(routine, i);
        struct routine_jump jump = {.address = instruction->address};
        if (read_either_sign(routine, constants, &use, &jump.targets) ||
            (use.bases && find_hoisted(routine, constants, i, &use, &jump.targets))) {
            addresses_sort_unique(&jump.targets);
            vector_push(&routine->jumps, jump);
        } else {
            vector_free(&jump.targets);
        }
    }
}
