/* Two sorted lists of documents are intersected with branches that cannot be predicted. */
#include "../common.h"

enum {
    TERMS = 16,
    LENGTH = 80000
};

APART static size_t in_both(const uint32_t *a, const uint32_t *b, size_t length)
{
    size_t i = 0, j = 0, found = 0;
    while (i < length && j < length) { // cure: remove-branch
#ifdef FIXED
        uint32_t x = a[i], y = b[j];
        found += x == y;
        i += x <= y;
        j += y <= x;
#else
        if (a[i] < b[j]) {        // cure: remove-branch
            i++;                  // cure: remove-branch
        } else if (a[i] > b[j]) { // cure: remove-branch
            j++;                  // cure: remove-branch
        } else {
            found++; // cure: remove-branch
            i++;     // cure: remove-branch
            j++;     // cure: remove-branch
        }
#endif
    }
    return found;
}

int main(void)
{
    static uint32_t postings[TERMS][LENGTH];
    for (size_t term = 0; term < TERMS; term++) {
        uint32_t document = 0;
        for (size_t i = 0; i < LENGTH; i++) {
            document += 1 + __builtin_ctzll(scramble(term * LENGTH + i + 1) | 256);
            postings[term][i] = document;
        }
    }
    size_t hits = 0;
    for (size_t first = 0; first < TERMS; first++)
        for (size_t second = 0; second < TERMS; second++)
            for (size_t page = 1; page <= 4 && first != second; page++)
                hits += in_both(postings[first], postings[second], LENGTH - page);
    printf("%zu\n", hits);
    return 0;
}
