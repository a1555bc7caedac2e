/* A series of hash tables, each four times the one before. An address goes into the first whose
 * bucket has room, so the memory that is touched follows the number of addresses. */
#include "addresses.h"

#include "channel.h"

enum {
    BUCKET_SLOTS = 8,
    FIRST_TABLE_BITS = 9,
    /* For a million addresses, and for twenty million. */
    USUAL_TABLES = 5,
    MOST_TABLES = 7,
    SMALL_INTERVAL = 4096,
};

struct address_bucket {
    _Atomic uintptr_t slots[BUCKET_SLOTS];
};

struct mapped_array sampled_addresses = {.item_size = sizeof(struct address_bucket)};
_Atomic uint64_t address_filter[FILTER_PLACES / PLACES_IN_WORD];
/* How many addresses have each place. A count that reaches UINT8_MAX stays there. */
static _Atomic uint8_t place_counts[FILTER_PLACES];
static bool holds_all;

static uint32_t table_start(unsigned table)
{
    return ((UINT32_C(1) << 2 * table) - 1) / 3 << FIRST_TABLE_BITS;
}

static uint32_t bucket_index(unsigned table, uintptr_t address)
{
    unsigned bits = FIRST_TABLE_BITS + 2 * table;
    return table_start(table) + (uint32_t)(address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

bool addresses_prepare(uint64_t interval)
{
    if ((holds_all = interval == 1)) {
        for (size_t i = 0; i < FILTER_PLACES / PLACES_IN_WORD; i++)
            atomic_store_explicit(&address_filter[i], UINT32_MAX, memory_order_relaxed);
        return true;
    }
    sampled_addresses.most = table_start(interval < SMALL_INTERVAL ? MOST_TABLES : USUAL_TABLES);
    return mapped_array_map(&sampled_addresses, channel_memory_limit(), -1, 0);
}

static void count_address(uintptr_t address, int change)
{
    uint32_t place = filter_place(address);
    _Atomic uint8_t *count = &place_counts[place];
    uint8_t before = *count;
    while (before != UINT8_MAX &&
           !atomic_compare_exchange_weak(count, &before, (uint8_t)(before + change)))
        continue;
    /* The upper half counts the writes, so a thread that read an older count has to try again. */
    _Atomic uint64_t *word = &address_filter[place / PLACES_IN_WORD];
    uint64_t bit = UINT64_C(1) << place % PLACES_IN_WORD, old = *word;
    while (!atomic_compare_exchange_weak(
        word, &old, (*count ? old | bit : old & ~bit) + (UINT64_C(1) << PLACES_IN_WORD)))
        continue;
}

static bool replace(uint32_t index, uintptr_t old, uintptr_t new)
{
    struct address_bucket *bucket = mapped_array_at(&sampled_addresses, index);
    for (size_t i = 0; i < BUCKET_SLOTS; i++) {
        uintptr_t expected = old;
        if (bucket->slots[i] == old &&
            atomic_compare_exchange_strong(&bucket->slots[i], &expected, new))
            return true;
    }
    return false;
}

bool addresses_add(uintptr_t address)
{
    for (unsigned table = 0; !holds_all; table++) {
        uint32_t index = bucket_index(table, address);
        if (!mapped_array_reach(&sampled_addresses, index))
            return false;
        if (replace(index, 0, address)) {
            count_address(address, 1);
            break;
        }
    }
    return true;
}

bool addresses_take(uintptr_t address)
{
    for (unsigned table = 0; !holds_all; table++) {
        uint32_t index = bucket_index(table, address);
        /* Once the array is cut, `reached` may have run past what is mapped. */
        if (index >= sampled_addresses.reached ||
            index >= sampled_addresses.mapped / sizeof(struct address_bucket))
            return false;
        if (replace(index, address, 0)) {
            count_address(address, -1);
            break;
        }
    }
    return true;
}
