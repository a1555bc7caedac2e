// The frames of a buffer pool lie in ordinary pages, and each link leads to another of them.
#include "../common.h"
#include <sys/mman.h>

constexpr uint32_t FRAMES = 16384;

struct Frame {
    uint32_t next, rows;
    char data[4152]; // cure: shrink-data
};

APART static long count_rows(const Frame *pool, uint32_t frame)
{
    long rows = 0;
    for (int step = 0; step < 1000; step++) {
        rows += pool[frame].rows; // cure: huge-pages, shrink-data
        frame = pool[frame].next; // cure: huge-pages, shrink-data
    }
    return rows;
}

int main()
{
    constexpr size_t HUGE_PAGE = 1 << 21,
                     BYTES = (FRAMES * sizeof(Frame) / HUGE_PAGE + 1) * HUGE_PAGE;
    auto *pool = static_cast<Frame *>(aligned_alloc(HUGE_PAGE, BYTES)); // cure: huge-pages
#ifdef FIXED
    madvise(pool, BYTES, MADV_HUGEPAGE);
#endif
    for (uint32_t i = 0; i < FRAMES; i++) {
        pool[i].next = (i * 1664525 + 1013904223) % FRAMES;
        pool[i].rows = scramble(i) % 80;
    }
    long total = 0;
    for (int query = 0; query < 10000; query++)
        total += count_rows(pool, scramble(query) % FRAMES);
    printf("%ld\n", total);
}
