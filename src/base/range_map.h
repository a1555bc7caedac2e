/* Items in order of address, for sets that change in any order and may grow large. An item is a
 * struct that begins with two uint64_t, its start and its end, and overlaps no other. A zeroed map
 * is empty. A pointer to an item holds until the next insertion or removal. */
#pragma once

#include "base/vector.h"

/* Items lie in short sorted arrays, so a change moves few of them. */
struct range_chunk {
    char *items;
    size_t count;
};

struct range_map {
    struct VECTOR(struct range_chunk) chunks;
    size_t item_size, count;
};

/* The first item that ends after an address, and the last that starts before one; or NULL. */
void *range_map_after(const struct range_map *map, uint64_t address);
void *range_map_before(const struct range_map *map, uint64_t address);

void range_map_insert(struct range_map *map, const void *item, size_t item_size);
/* An item must start there. */
void range_map_remove(struct range_map *map, uint64_t start);
void range_map_free(struct range_map *map);

/* The first item after `item`, or after none when that is NULL. */
void *range_map_next(const struct range_map *map, const void *item);
#define range_map_for_each(type, item, map)                                                        \
    for (__typeof__(type) *item = range_map_next(map, NULL); item;                                 \
         (item) = range_map_next(map, item))
