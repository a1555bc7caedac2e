/* Functions whose cost an edit can cut: FASTER="parse 25" makes parse() do a quarter less. */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline double part_left(const char *function)
{
    const char *edit = getenv("FASTER");
    size_t length = strlen(function);
    return edit && !strncmp(edit, function, length) && edit[length] == ' '
               ? 1 - atof(edit + length) / 100
               : 1;
}

/* A unit takes about a microsecond. The chain needs no memory, so threads do not slow each other.
 */
#define COMPUTES(name)                                                                             \
    __attribute__((noipa)) static void name(double units)                                          \
    {                                                                                              \
        unsigned long value = 1;                                                                   \
        for (long turn = (long)(700 * units * part_left(#name)); turn > 0; turn--) {               \
            value = value * value + 12345;                                                         \
            __asm__ volatile("" : "+r"(value));                                                    \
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
