#include "emulate/model/instruction_cache.h"

struct decoded_instruction *instruction_cache_at(struct instruction_cache *instructions,
                                                 uint64_t address)
{
    struct map_entry *entry = map_insert(&instructions->by_address, address);
    if (!entry->pointer) {
        struct decoded_instruction *decoded = entry->pointer = xcalloc(1, sizeof *decoded);
        struct cursor code =
            instructions->code_at(instructions->context, address, &decoded->in_library);
        decoded->address = address;
        decoded->operation = operation_decode(code.at, cursor_left(&code));
    }
    return entry->pointer;
}

struct decoded_instruction *instruction_cache_after(struct instruction_cache *instructions,
                                                    struct decoded_instruction *from,
                                                    uint64_t address)
{
    struct decoded_instruction **known = address == decoded_end(from) ? &from->next : &from->target;
    if (!*known || (*known)->address != address)
        *known = instruction_cache_at(instructions, address);
    return *known;
}

void instruction_cache_free(struct instruction_cache *instructions)
{
    map_for_each (entry, &instructions->by_address) {
        struct decoded_instruction *decoded = entry->pointer;
        free(decoded->operation);
        free(decoded->accesses);
        free(decoded);
    }
    map_free(&instructions->by_address);
}
