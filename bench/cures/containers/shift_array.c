/* The oldest sample of a window is dropped by moving all the others. */
#include <stdio.h>
#include <string.h>

enum {
    WINDOW = 4096
};

int main(void)
{
    static long window[WINDOW];
    long total = 0;
    for (long i = 0; i < 1200000; i++) {
#ifdef FIXED
        total += window[i % WINDOW];
        window[i % WINDOW] = i;
#else
        total += window[0];
        memmove(window, window + 1, sizeof window - sizeof *window); /* cure: change-container */
        window[WINDOW - 1] = i;
#endif
    }
    printf("%ld\n", total);
}
