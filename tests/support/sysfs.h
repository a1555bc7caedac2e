/* Folders laid out like /sys on processors that a test machine may lack. They follow the kernel's
 * Documentation/ABI/testing/sysfs-bus-event_source-devices-{events,format}. */
#pragma once

#include "source/counters/events/pmu.h"

enum processor {
    PROCESSOR_WITHOUT_PMU,
    PROCESSOR_SKYLAKE,    /* the older top-down events, sampled loads, and an energy PMU */
    PROCESSOR_ALDER_LAKE, /* two kinds of core, "slots", and a helper for sampled loads */
    PROCESSOR_ZEN,        /* an event number in two pieces, and instruction-based sampling */
};

enum {
    TYPE_OF_ATOM = 10,
    TYPE_OF_IBS = 11,
};

struct pmus sysfs_fixture(enum processor processor);
