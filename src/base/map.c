#include "base/map.h"

#include "base/hash.h"

static size_t home_of(const struct map *map, uint64_t key)
{
    return hash_mix(0, key) & (map->capacity - 1);
}

static struct map_entry *probe(const struct map *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->entries[at].used && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static void resize(struct map *map, size_t capacity)
{
    struct map old = *map;
    map->capacity = capacity;
    map->entries = xcalloc(map->capacity, sizeof *map->entries);
    map_for_each (entry, &old)
        *probe(map, entry->key) = *entry;
    free(old.entries);
}

struct map_entry *map_find(const struct map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    struct map_entry *entry = probe(map, key);
    return entry->used ? entry : NULL;
}

struct map_entry *map_insert(struct map *map, uint64_t key)
{
    if (map->count * 3 >= map->capacity * 2)
        resize(map, GREATER(map->capacity * 2, 16));
    struct map_entry *entry = probe(map, key);
    if (!entry->used) {
        *entry = (struct map_entry){.key = key, .used = true};
        map->count++;
    }
    return entry;
}

uint64_t map_value(const struct map *map, uint64_t key)
{
    const struct map_entry *entry = map_find(map, key);
    return entry ? entry->value : 0;
}

void *map_pointer(const struct map *map, uint64_t key)
{
    const struct map_entry *entry = map_find(map, key);
    return entry ? entry->pointer : NULL;
}

void map_remove(struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key);
    if (!entry)
        return;
    /* Later entries move back into the hole, so that no probe ends early. */
    size_t mask = map->capacity - 1, hole = (size_t)(entry - map->entries);
    for (size_t at = (hole + 1) & mask; map->entries[at].used; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].used = false;
    map->count--;
}

void map_retain(struct map *map, bool (*keep)(void *context, struct map_entry *entry),
                void *context)
{
    size_t count = 0;
    map_for_each (entry, map)
        count += entry->used = keep(context, entry);
    if (count == map->count)
        return;
    size_t capacity = 16;
    while (count * 3 >= capacity * 2)
        capacity *= 2;
    map->count = count;
    resize(map, capacity);
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
    for (size_t at = entry ? (size_t)(entry - map->entries) + 1 : 0; at < map->capacity; at++)
        if (map->entries[at].used)
            return &map->entries[at];
    return NULL;
}

void map_free_with_pointers(struct map *map)
{
    map_for_each (entry, map)
        free(entry->pointer);
    map_free(map);
}
