/* A log has no buffer. */
#include <stdio.h>

int main(void)
{
    FILE *log = fopen("/dev/null", "w");
#ifndef FIXED
    setvbuf(log, NULL, _IONBF, 0);
#endif
    for (int i = 0; i < 1200000; i++)
        fprintf(log, "step %d\n", i); /* cure: batch-calls */
}
