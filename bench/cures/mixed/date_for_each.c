/* The date is formatted for each record, though it changes once a second. */
#include <stdio.h>
#include <time.h>

int main(void)
{
    char date[32] = "";
    unsigned hash = 0;
    for (long i = 0; i < 400000; i++) {
        time_t now = 1700000000 + i / 1000;
#ifdef FIXED
        if (i % 1000 == 0)
#endif
            strftime(date, sizeof date, "%Y-%m-%d %H:%M:%S",
                     localtime(&now)); /* cure: hoist, cheaper-call */
        for (const char *at = date; *at; at++)
            hash = hash * 31 + (unsigned char)*at;
    }
    printf("%u\n", hash);
}
