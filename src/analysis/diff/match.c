#include "analysis/diff/pairs.h"

#include <math.h>

#define UNPAIRED UINT32_MAX

struct match_candidate {
    uint64_t key;
    enum side side;
    uint32_t position, item;
};

static int by_key(const void *first, const void *second)
{
    const struct match_candidate *a = first, *b = second;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    int order = COMPARE(map_key_pair(a->side, a->position), map_key_pair(b->side, b->position));
    return order ? order : COMPARE(a->item, b->item);
}

static void add_pair(struct matching *matching, uint32_t base, uint32_t new)
{
    const uint32_t indexes[SIDE_COUNT] = {base, new};
    struct pair pair = {.row.net_change = {NAN, NAN, NAN}};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct diff_series *series = &matching->series[side];
        const struct item *item =
            indexes[side] == UNPAIRED ? NULL : &series->items.items[indexes[side]];
        pair.items[side] = item;
        pair.amounts[side] = item ? xmemdup(item->amounts, series->runs * sizeof(struct amount))
                                  : xcalloc(series->runs, sizeof(struct amount));
        if (item)
            matching->pair_of_item[side][indexes[side]] = (uint32_t)matching->pairs.count;
    }
    vector_push(&matching->pairs, pair);
}

/* Where one side has more items of a key than the other, nothing says which belong together. */
static void pair_by_key(struct matching *matching, int pass)
{
    AUTO(vector_free) struct VECTOR(struct match_candidate) candidates = {0};
    for (enum side side = 0; side < SIDE_COUNT; side++)
        for (uint32_t i = 0; i < matching->series[side].items.count; i++) {
            const struct item *item = &matching->series[side].items.items[i];
            if (item->keys[pass] && matching->pair_of_item[side][i] == UNPAIRED)
                vector_push(&candidates,
                            (struct match_candidate){item->keys[pass], side, item->position, i});
        }
    vector_sort(&candidates, by_key);
    const struct match_candidate *all = candidates.items;
    for (size_t first = 0, end = 0; first < candidates.count; first = end) {
        size_t in_base = 0;
        for (; end < candidates.count && all[end].key == all[first].key; end++)
            in_base += all[end].side == SIDE_BASE;
        for (size_t i = 0; 2 * in_base == end - first && i < in_base; i++)
            add_pair(matching, all[first + i].item, all[first + in_base + i].item);
    }
}

void matching_pair_items(struct matching *matching)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        size_t size = (matching->series[side].items.count + 1) * sizeof(uint32_t);
        matching->pair_of_item[side] = memset(xmalloc(size), 0xff, size);
    }
    for (int pass = 0; pass < MATCH_PASSES; pass++)
        pair_by_key(matching, pass);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        for (uint32_t i = 0; i < matching->series[side].items.count; i++)
            if (matching->pair_of_item[side][i] == UNPAIRED)
                add_pair(matching, side == SIDE_BASE ? i : UNPAIRED,
                         side == SIDE_NEW ? i : UNPAIRED);
}
