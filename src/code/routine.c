#include "code/routine.h"

#include "base/search.h"

static int by_address(const void *one, const void *other)
{
    const struct routine_part *a = one, *b = other;
    return COMPARE(a->address, b->address);
}

/* AArch64 builds an address in two steps: a page, and then an offset in it. */
static void join_pages(struct routine *routine)
{
    uint64_t page_in[32] = {0};
    vector_for_each (instruction, &routine->instructions) {
        uint64_t page = instruction->is_page ? instruction->reference : 0;
        if (instruction->is_page)
            instruction->reference = 0;
        uint64_t base = instruction->reads ? page_in[__builtin_ctz(instruction->reads)] : 0;
        if (instruction->is_add && base)
            instruction->reference = base + (uint64_t)instruction->immediate;
        if (instruction->writes)
            page_in[__builtin_ctz(instruction->writes)] = page;
    }
}

void routine_decode(struct routine *routine)
{
    vector_sort(&routine->parts, by_address);
    routine->instructions.count = 0;
    uint64_t done = 0;
    vector_for_each (part, &routine->parts) {
        if (part->address < done || part->address + part->size < part->address)
            continue;
        for (size_t at = 0; at < part->size; at += vector_last(&routine->instructions)->size) {
            struct instruction instruction;
            instruction_decode(routine->machine, part->address + at, part->bytes + at,
                               part->size - at, &instruction);
            vector_push(&routine->instructions, instruction);
        }
        done = part->address + part->size;
    }
    if (routine->machine == MACHINE_AARCH64)
        join_pages(routine);
}

void routine_free(struct routine *routine)
{
    vector_for_each (jump, &routine->jumps)
        vector_free(&jump->targets);
    vector_free(&routine->jumps);
    vector_free(&routine->parts);
    vector_free(&routine->instructions);
}

uint32_t routine_find(const struct routine *routine, uint64_t address)
{
    const struct instruction *all = routine->instructions.items;
    size_t after = PARTITION_POINT(i, routine->instructions.count, all[i].address <= address);
    return after && address < instruction_end(&all[after - 1]) ? (uint32_t)after - 1 : NO_INDEX;
}

uint32_t routine_find_start(const struct routine *routine, uint64_t address)
{
    uint32_t index = routine_find(routine, address);
    return index != NO_INDEX && routine->instructions.items[index].address == address ? index
                                                                                      : NO_INDEX;
}

bool routine_adjoins(const struct routine *routine, uint32_t index)
{
    const struct instruction *all = routine->instructions.items;
    return index > 0 && index < routine->instructions.count &&
           instruction_end(&all[index - 1]) == all[index].address;
}

static int by_value(const void *one, const void *other)
{
    return COMPARE(*(const uint64_t *)one, *(const uint64_t *)other);
}

void addresses_sort_unique(struct addresses *addresses)
{
    vector_sort(addresses, by_value);
    size_t kept = 0;
    vector_for_each (address, addresses)
        if (!kept || addresses->items[kept - 1] != *address)
            addresses->items[kept++] = *address;
    addresses->count = kept;
}
