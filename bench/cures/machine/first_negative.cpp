/* An early exit keeps a search scalar. */
#include "common.h"

#include <vector>

APART bool has_negative(const std::vector<int> &values)
{
#ifdef FIXED
    for (size_t block = 0; block < values.size(); block += 64) {
        int all = 0;
        for (size_t i = 0; i < 64; i++)
            all |= values[block + i];
        if (all < 0)
            return true;
    }
#else
    for (int value : values) // cure: vectorise
        if (value < 0)       // cure: vectorise
            return true;
#endif
    return false;
}

int main()
{
    std::vector<int> values(1 << 14, 1 << 20);
    int found = 0;
    for (size_t round = 0; hidden(round) < 60000; round++)
        found += has_negative(values);
    printf("%d\n", found);
}
