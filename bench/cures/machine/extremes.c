/* The least and the greatest of some integers.
 * slow flags: -fno-tree-vectorize
 * fixed flags: -O3 -mavx2 */
#include "common.h"

APART int spread(const int *values, size_t count)
{
    int least = values[0], most = values[0];
    for (size_t i = 0; i < count; i++) {               /* cure: vectorise */
        least = values[i] < least ? values[i] : least; /* cure: vectorise */
        most = values[i] > most ? values[i] : most;    /* cure: vectorise */
    }
    return most - least;
}

int main(void)
{
    static int values[20000];
    for (size_t i = 0; i < 20000; i++)
        values[i] = (int)(scramble(i) >> 40);
    long total = 0;
    for (int round = 0; round < 30000; round++)
        total += spread(values, hidden(20000));
    printf("%ld\n", total);
}
