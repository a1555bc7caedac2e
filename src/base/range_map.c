#include "base/range_map.h"

#include "base/search.h"

#include <string.h>

enum {
    CHUNK_ITEMS = 64
};

static uint64_t start_of(const void *item)
{
    return ((const uint64_t *)item)[0];
}

static uint64_t end_of(const void *item)
{
    return ((const uint64_t *)item)[1];
}

static char *item_at(const struct range_map *map, const struct range_chunk *chunk, size_t index)
{
    return chunk->items + index * map->item_size;
}

void *range_map_after(const struct range_map *map, uint64_t address)
{
    const struct range_chunk *chunks = map->chunks.items;
    size_t at = PARTITION_POINT(i, map->chunks.count,
                                end_of(item_at(map, &chunks[i], chunks[i].count - 1)) <= address);
    if (at == map->chunks.count)
        return NULL;
    const struct range_chunk *chunk = &chunks[at];
    return item_at(map, chunk,
                   PARTITION_POINT(i, chunk->count - 1, end_of(item_at(map, chunk, i)) <= address));
}

/* Where an item that starts there is, or belongs. The map must have a chunk. */
static struct range_chunk *locate(const struct range_map *map, uint64_t start, size_t *index)
{
    struct range_chunk *chunks = map->chunks.items;
    struct range_chunk *chunk =
        &chunks[PARTITION_POINT(i, map->chunks.count - 1, start_of(chunks[i + 1].items) <= start)];
    *index = PARTITION_POINT(i, chunk->count, start_of(item_at(map, chunk, i)) < start);
    return chunk;
}

void *range_map_before(const struct range_map *map, uint64_t address)
{
    if (!map->count)
        return NULL;
    size_t index;
    const struct range_chunk *chunk = locate(map, address, &index);
    if (index)
        return item_at(map, chunk, index - 1);
    return chunk == map->chunks.items ? NULL : item_at(map, chunk - 1, chunk[-1].count - 1);
}

void *range_map_next(const struct range_map *map, const void *item)
{
    return range_map_after(map, item ? end_of(item) : 0);
}

static struct range_chunk *add_chunk(struct range_map *map, size_t at)
{
    vector_reserve(&map->chunks, map->chunks.count + 1);
    struct range_chunk *chunk = &map->chunks.items[at];
    memmove(chunk + 1, chunk, (map->chunks.count++ - at) * sizeof *chunk);
    *chunk = (struct range_chunk){.items = xmalloc(CHUNK_ITEMS * map->item_size)};
    return chunk;
}

void range_map_insert(struct range_map *map, const void *item, size_t item_size)
{
    map->item_size = item_size;
    size_t index = 0;
    struct range_chunk *chunk =
        map->count++ ? locate(map, start_of(item), &index) : add_chunk(map, 0);
    char *place = item_at(map, chunk, index);
    memmove(place + item_size, place, (chunk->count++ - index) * item_size);
    memcpy(place, item, item_size);
    if (chunk->count < CHUNK_ITEMS)
        return;
    struct range_chunk *upper = add_chunk(map, (size_t)(chunk - map->chunks.items) + 1);
    upper->count = upper[-1].count = CHUNK_ITEMS / 2;
    memcpy(upper->items, item_at(map, upper - 1, upper->count), upper->count * item_size);
}

void range_map_remove(struct range_map *map, uint64_t start)
{
    size_t index;
    struct range_chunk *chunk = locate(map, start, &index);
    char *place = item_at(map, chunk, index);
    memmove(place, place + map->item_size, (--chunk->count - index) * map->item_size);
    map->count--;
    if (chunk->count)
        return;
    free(chunk->items);
    memmove(chunk, chunk + 1, (size_t)(vector_last(&map->chunks) - chunk) * sizeof *chunk);
    map->chunks.count--;
}

void range_map_free(struct range_map *map)
{
    vector_for_each (chunk, &map->chunks)
        free(chunk->items);
    vector_free(&map->chunks);
    map->count = 0;
}
