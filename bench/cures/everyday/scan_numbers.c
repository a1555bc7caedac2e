/* Numbers are read by sscanf. */
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    char line[] = "1234 567 89012";
    long total = 0;
    for (int i = 0; i < 2000000; i++) {
        long a, b, c;
        line[2] = (char)('0' + i % 10);
#ifdef FIXED
        char *end;
        a = strtol(line, &end, 10), b = strtol(end, &end, 10), c = strtol(end, &end, 10);
#else
        sscanf(line, "%ld %ld %ld", &a, &b, &c); /* cure: cheaper-call */
#endif
        total += a + b + c;
    }
    printf("%ld\n", total);
}
