/* A service with one of each thing that a heap's verdict must tell apart. Its arguments are the
 * bytes that each request leaks, and how many scratch blocks it uses. It prints its own totals. */
#include "workloads/truth.h"

#include <string.h>

enum {
    REQUESTS = 400,
    TABLE_BYTES = 60000000,
    CACHE_SLOTS = 40,
    ENTRY_BYTES = 200000,
    SCRATCH_BYTES = 96,
};

static void *volatile seen;
static void *cache[CACHE_SLOTS];

REAL static void *load_table(void)
{
    return memset(seen = malloc(TABLE_BYTES), 1, TABLE_BYTES);
}

REAL static void remember(size_t bytes)
{
    seen = malloc(bytes);
}

REAL static void fill_cache(int request)
{
    free(cache[request % CACHE_SLOTS]);
    cache[request % CACHE_SLOTS] = seen = malloc(ENTRY_BYTES);
}

REAL static void format_reply(long blocks)
{
    for (long i = 0; i < blocks; i++)
        free(seen = malloc(SCRATCH_BYTES));
}

int main(int argc, char **argv)
{
    long leak = argument(argc, argv, 1, 0), scratch = argument(argc, argv, 2, 0);
    void *table = load_table();
    uint64_t start = wall_ns();
    for (int request = 0; request < REQUESTS; request++) {
        if (leak)
            remember((size_t)leak);
        fill_cache(request);
        format_reply(scratch);
        BURN_UNTIL(start + (uint64_t)request * MS);
    }
    free(table);
    truth("load_table", TABLE_BYTES);
    truth("remember", (double)leak * REQUESTS);
    truth("fill_cache", (double)ENTRY_BYTES * REQUESTS);
    truth("format_reply", (double)scratch * SCRATCH_BYTES * REQUESTS);
    return 0;
}
