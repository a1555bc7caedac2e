/* Whole numbers are turned into text by snprintf. */
#include <stdio.h>

static int digits_of(unsigned number, char *text)
{
#ifdef FIXED
    int count = 0;
    do
        text[15 - count++] = (char)('0' + number % 10);
    while (number /= 10);
    return count;
#else
    return snprintf(text, 16, "%u", number); /* cure: cheaper-call */
#endif
}

int main(void)
{
    static char text[16];
    long total = 0;
    for (unsigned i = 0; i < 6000000; i++)
        total += digits_of(i, text) + text[i % 16];
    printf("%ld\n", total);
}
