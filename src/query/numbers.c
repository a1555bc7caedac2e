#include "query/numbers.h"

#include <math.h>

struct scale {
    double size;
    const char *name;
};

/* Three significant digits, in the first of the rising scales that keeps them below a thousand. */
static struct number_text scaled(double value, const struct scale *scales, size_t count)
{
    struct number_text number = {"-"};
    if (isnan(value))
        return number;
    size_t at = 0;
    while (at + 1 < count && fabs(value) / scales[at].size >= 999.5)
        at++;
    double shown = value / scales[at].size, size = fabs(shown);
    int decimals = !at || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    snprintf(number.text, sizeof number.text, value == 0 ? "0" : "%.*f %s", decimals, shown,
             scales[at].name);
    return number;
}

struct number_text number_time(double nanoseconds)
{
    static const struct scale scales[] = {{1, "ns"}, {1e3, "us"}, {1e6, "ms"}, {1e9, "s"}};
    return scaled(nanoseconds, scales, LENGTH(scales));
}

struct number_text number_bytes(double bytes)
{
    static const struct scale scales[] = {{1, "B"},    {1e3, "kB"},  {1e6, "MB"},
                                          {1e9, "GB"}, {1e12, "TB"}, {1e15, "PB"}};
    return scaled(bytes, scales, LENGTH(scales));
}

struct number_text number_count(double count)
{
    struct number_text number = {"-"};
    if (isnan(count))
        return number;
    char digits[32];
    bool is_huge = fabs(count) >= 1e24;
    int length = snprintf(digits, sizeof digits, is_huge ? "%.3g" : "%.0f", fabs(count));
    char *at = number.text + (count <= -0.5);
    for (int i = 0; i < length; i++) {
        if (i && !is_huge && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    *at = 0;
    return number;
}

struct number_text number_amount(double amount, enum metric_unit unit)
{
    return unit == UNIT_NANOSECONDS ? number_time(amount)
           : unit == UNIT_BYTES     ? number_bytes(amount)
                                    : number_count(amount);
}

struct number_text number_of(double count, const char *one, const char *several)
{
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.26s %.20s", number_count(count).text,
             count == 1 ? one : several);
    return number;
}
