/* A hash map from any 64-bit key to a number or a pointer. A zeroed map is empty. */
#pragma once

#include "base/memory.h"

struct map_entry {
    uint64_t key;
    union {
        uint64_t value;
        void *pointer;
    };
    bool used;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

static inline uint64_t map_key_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* The entry, or NULL. An entry stays valid until the next insertion or removal. */
struct map_entry *map_find(const struct map *map, uint64_t key);
/* The entry, which is created with a value of 0 when it is absent. */
struct map_entry *map_insert(struct map *map, uint64_t key) __attribute__((returns_nonnull));
/* 0 or NULL when the key is absent. */
uint64_t map_value(const struct map *map, uint64_t key);
void *map_pointer(const struct map *map, uint64_t key);
void map_remove(struct map *map, uint64_t key);
/* Removes the entries that `keep` refuses, which may free what they point to. */
void map_retain(struct map *map, bool (*keep)(void *context, struct map_entry *entry),
                void *context);
void map_free(struct map *map);
/* Also frees what each entry points to. */
void map_free_with_pointers(struct map *map);

/* The first used entry after `entry`, or after none when that is NULL. */
struct map_entry *map_next(const struct map *map, const struct map_entry *entry);
#define map_for_each(entry, map)                                                                   \
    for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))
