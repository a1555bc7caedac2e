/* An event as the user names it, and what the kernel must be asked for to count it. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <linux/perf_event.h>

/* One event is several to the kernel where a machine has several kinds of core. */
struct encoding {
    struct perf_event_attr attributes;
    const struct pmu *pmu; /* NULL when the kernel chooses */
};

struct counter {
    char *name;    /* as it was typed */
    char *meaning; /* the same without alias and modifiers */
    struct VECTOR(struct encoding) encodings;
    char *unavailable; /* why this machine cannot count it, or NULL */
    unsigned group;    /* neighbours that share a number other than 0 are counted together */
    double scale;      /* from counts to `unit` */
    char *unit;        /* NULL: events */
    bool chose_modes;  /* the name says whether user or kernel mode is meant */
    bool chose_precision;
    bool user_only;  /* the kernel's share had to be left out */
    bool by_default; /* the user did not ask for it */
    bool some_cores; /* it exists on only some kinds of core */
};

struct counters VECTOR(struct counter);

void counter_free(struct counter *counter);
void counters_free(struct counters *counters);

unsigned counters_unused_group(const struct counters *counters);
/* Moves a counter to an earlier place in its list. */
void counters_move(struct counter *from, struct counter *to);

/* NULL when there is none of that name. */
struct counter *counters_find(const struct counters *counters, const char *name);

bool counter_is_clock(const struct counter *counter);
/* Counted by the processor's own PMU, of which there are only a few counters. */
bool encoding_is_hardware(const struct encoding *encoding);
/* Only events of one PMU can be in one group. */
bool encodings_share_pmu(const struct encoding *one, const struct encoding *other);
