// The fixed-width time stamps of a log are taken apart by sscanf.
#include "../common.h"

enum {
    LINES = 20000
};

struct stamp {
    int year, month, day, hour, minute, second;
};

#ifdef FIXED
static int digits(const char *text, int count)
{
    int value = 0;
    for (int i = 0; i < count; i++) {
        if (text[i] < '0' || text[i] > '9')
            return -1;
        value = value * 10 + text[i] - '0';
    }
    return value;
}
#endif

static int parse_stamp(const char *line, struct stamp *t)
{
#ifdef FIXED
    *t = (struct stamp){digits(line, 4),      digits(line + 5, 2),  digits(line + 8, 2),
                        digits(line + 11, 2), digits(line + 14, 2), digits(line + 17, 2)};
    return (t->year | t->month | t->day | t->hour | t->minute | t->second) >= 0;
#else
    return sscanf(line, "%d-%d-%dT%d:%d:%d", &t->year, &t->month, // cure: cheaper-call
                  &t->day, &t->hour, &t->minute, &t->second) == 6;
#endif
}

int main(void)
{
    static char lines[LINES][48];
    for (int i = 0; i < LINES; i++) {
        unsigned r = (unsigned)scramble(i);
        snprintf(lines[i], sizeof lines[i], "2024-%02u-%02uT%02u:%02u:%02u GET /index.html",
                 r % 12 + 1, r / 12 % 28 + 1, r / 336 % 24, r / 8064 % 60, r / 483840 % 60);
    }
    long by_hour[24] = {0}, seconds = 0;
    for (size_t next = 0; next < 2000000; next++) {
        struct stamp t;
        if (parse_stamp(lines[hidden(next) % LINES], &t)) { // cure: cheaper-call
            by_hour[t.hour]++;
            seconds += t.minute * 60 + t.second + t.day + t.month;
        }
    }
    printf("%ld at noon, %ld\n", by_hour[12], seconds);
    return 0;
}
