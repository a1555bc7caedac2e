/* slow flags: -O0 */
#include <stdio.h>

int main(void)
{
    static unsigned cells[1024];
    for (unsigned round = 0; round < 120000; round++)
        for (unsigned i = 1; i < 1023; i++)                   /* cure: optimise-build */
            cells[i] = (cells[i] + cells[i + 1] + round) / 3; /* cure: optimise-build */
    printf("%u\n", cells[9]);
}
