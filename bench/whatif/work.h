/* Functions whose cost an edit can cut: FASTER="parse 25" makes parse() do a quarter less. */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static inline double part_left(const char *function)
{
    const char *edit = getenv("FASTER");
    size_t length = strlen(function);
    return edit && !strncmp(edit, function, length) && edit[length] == ' '
               ? 1 - atof(edit + length) / 100
               : 1;
}

static inline double microseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

/* Computes for a set time, since a shared host's speed varies by a tenth from run to run. A step
 * that took over 8 microseconds was interrupted, and counts as no more. */
#define COMPUTES(name)                                                                             \
    __attribute__((noipa)) static void name(double microseconds)                                   \
    {                                                                                              \
        unsigned long value = 1;                                                                   \
        double before = microseconds_now();                                                        \
        for (double left = microseconds * part_left(#name); left > 0;) {                           \
            for (int turn = 0; turn < 1500; turn++) {                                              \
                value = value * value + 12345;                                                     \
                __asm__ volatile("" : "+r"(value));                                                \
            }                                                                                      \
            double now = microseconds_now();                                                       \
            left -= now - before < 8 ? now - before : 8;                                           \
            before = now;                                                                          \
        }                                                                                          \
    }

/* Stands for a call to a disk or another machine. */
#define BLOCKS(name)                                                                               \
    __attribute__((noipa)) static void name(double microseconds)                                   \
    {                                                                                              \
        if (part_left(#name) > 0)                                                                  \
            usleep((useconds_t)(microseconds * part_left(#name)));                                 \
        __asm__ volatile("");                                                                      \
    }
