/* Works below a frame of 1 MB, of which it touches only the ends. */
#include "workloads/truth.h"

REAL void leaf(void)
{
    for (uint64_t end = cpu_ns() + 600 * MS; cpu_ns() < end;)
        SPIN(100000);
}

REAL void roomy(void)
{
    volatile char room[1 << 20];
    room[0] = room[sizeof room - 1] = 1;
    leaf();
    (void)room[0];
}

int main(void)
{
    roomy();
    return 0;
}
