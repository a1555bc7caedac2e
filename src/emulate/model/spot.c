#include "emulate/model/spot.h"

struct spot *spots_at(struct spots *spots, uint64_t address)
{
    struct map_entry *entry = map_insert(&spots->by_address, address);
    if (!entry->pointer) {
        struct spot *spot = entry->pointer = xcalloc(1, sizeof *spot);
        struct cursor code = spots->code_at(spots->context, address, &spot->in_library);
        spot->address = address;
        spot->operation = operation_decode(code.at, cursor_left(&code));
    }
    return entry->pointer;
}

struct spot *spots_after(struct spots *spots, struct spot *from, uint64_t address)
{
    struct spot **known = address == spot_end(from) ? &from->next : &from->target;
    if (!*known || (*known)->address != address)
        *known = spots_at(spots, address);
    return *known;
}

void spots_free(struct spots *spots)
{
    map_for_each (entry, &spots->by_address) {
        struct spot *spot = entry->pointer;
        free(spot->operation);
        free(spot->accesses);
        free(spot);
    }
    map_free(&spots->by_address);
}
