#include "base/string_map.h"

#include "base/hash.h"

/* A node is filed under its key's hash, or under the next free number when that one is taken. */
struct string_map_node {
    struct map_entry entry; /* its key is that number */
    struct string_key key;
    char text[];
};

static bool is_same(const struct string_key *a, const struct string_key *b)
{
    return a->length == b->length && memcmp(a->numbers, b->numbers, sizeof a->numbers) == 0 &&
           (!a->length || memcmp(a->text, b->text, a->length) == 0);
}

/* Gives the number under which the key is, or would be, filed. */
static struct string_map_node *probe(const struct string_map *map, const struct string_key *key,
                                     uint64_t *number)
{
    *number = hash_bytes(key->text, key->length);
    for (size_t i = 0; i < LENGTH(key->numbers); i++)
        *number = hash_mix(*number, key->numbers[i]);
    struct string_map_node *node;
    while ((node = map_pointer(&map->nodes, *number)) && !is_same(&node->key, key))
        ++*number;
    return node;
}

struct map_entry *string_map_find(const struct string_map *map, struct string_key key)
{
    uint64_t number;
    struct string_map_node *node = probe(map, &key, &number);
    return node ? &node->entry : NULL;
}

struct map_entry *string_map_insert(struct string_map *map, struct string_key key)
{
    uint64_t number;
    struct string_map_node *node = probe(map, &key, &number);
    if (!node) {
        node = xmalloc(sizeof *node + key.length);
        node->entry = (struct map_entry){.key = number, .used = true};
        node->key = key;
        node->key.text = key.length ? memcpy(node->text, key.text, key.length) : NULL;
        map_insert(&map->nodes, number)->pointer = node;
    }
    return &node->entry;
}

uint64_t string_map_value(const struct string_map *map, struct string_key key)
{
    const struct map_entry *entry = string_map_find(map, key);
    return entry ? entry->value : 0;
}

void *string_map_pointer(const struct string_map *map, struct string_key key)
{
    const struct map_entry *entry = string_map_find(map, key);
    return entry ? entry->pointer : NULL;
}

uint64_t string_map_intern(struct string_map *map, struct string_key key)
{
    struct map_entry *entry = string_map_insert(map, key);
    if (!entry->value)
        entry->value = string_map_count(map);
    return entry->value;
}

void string_map_retain(struct string_map *map,
                       bool (*keep)(void *context, const struct string_key *key,
                                    struct map_entry *entry),
                       void *context)
{
    AUTO(map_free) struct map old = map->nodes;
    map->nodes = (struct map){0};
    map_for_each (slot, &old) {
        struct string_map_node *node = slot->pointer;
        if (!keep(context, &node->key, &node->entry)) {
            free(node);
            continue;
        }
        probe(map, &node->key, &node->entry.key);
        map_insert(&map->nodes, node->entry.key)->pointer = node;
    }
}

void string_map_free(struct string_map *map)
{
    map_free_with_pointers(&map->nodes);
}

struct map_entry *string_map_next(const struct string_map *map, const struct map_entry *entry)
{
    const struct map_entry *slot =
        map_next(&map->nodes, entry ? map_find(&map->nodes, entry->key) : NULL);
    return slot ? &((struct string_map_node *)slot->pointer)->entry : NULL;
}
