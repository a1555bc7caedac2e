/* A hash map whose keys do not fit in 64 bits: a text, a few numbers, or both. It copies each key
 * and compares it whole, so two keys never share an entry. A zeroed map is empty. */
#pragma once

#include "base/map.h"

#include <string.h>

struct string_key {
    const void *text;
    size_t length;
    uint64_t numbers[4];
};

/* TEXT_KEY(path), TEXT_KEY(path, module), NUMBERS_KEY(device, inode). */
#define TEXT_KEY(text, ...) ((struct string_key){text, strlen(text), {__VA_ARGS__}})
#define NUMBERS_KEY(...) ((struct string_key){.numbers = {__VA_ARGS__}})

struct string_map {
    struct map nodes;
};

/* As their namesakes in map.h, but an entry stays valid for as long as it is there, and its `key`
 * means nothing. */
struct map_entry *string_map_find(const struct string_map *map, struct string_key key);
struct map_entry *string_map_insert(struct string_map *map, struct string_key key)
    __attribute__((returns_nonnull));
uint64_t string_map_value(const struct string_map *map, struct string_key key);
void *string_map_pointer(const struct string_map *map, struct string_key key);
void string_map_retain(struct string_map *map,
                       bool (*keep)(void *context, const struct string_key *key,
                                    struct map_entry *entry),
                       void *context);
void string_map_free(struct string_map *map);

static inline size_t string_map_count(const struct string_map *map)
{
    return map->nodes.count;
}

/* A number from 1 up that stands for this key alone, in a map that is used for nothing else. */
uint64_t string_map_intern(struct string_map *map, struct string_key key);

struct map_entry *string_map_next(const struct string_map *map, const struct map_entry *entry);
#define string_map_for_each(entry, map)                                                            \
    for (struct map_entry *entry = string_map_next(map, NULL); entry;                              \
         (entry) = string_map_next(map, entry))
