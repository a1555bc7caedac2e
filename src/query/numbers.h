/* Numbers as people read them. The texts are values: printf("%s", number_time(ns).text). */
#pragma once

#include "store/tables/metric.h"

struct number_text {
    char text[48];
};

struct number_text number_time(double nanoseconds); /* 1.23 s, 45.6 ms */
struct number_text number_count(double count);      /* 1,234,567 */
struct number_text number_bytes(double bytes);      /* 12.3 MB */
struct number_text number_amount(double amount, enum metric_unit unit);
struct number_text number_of(double count, const char *one, const char *several); /* 2 threads */
