/* The rings of the covered CPUs, sized to what is recorded and to what may be locked in memory.
 * Samples have a ring apart from the side-band records of threads and mappings, so that a flood of
 * samples never costs a name, unless one event writes both: see `is_shared`. */
#pragma once

#include "base/vector.h"
#include "source/perf/cpus.h"
#include "source/perf/ring.h"

enum {
    /* Up to here the events cost a new thread little, however many each CPU has. */
    FEW_CPUS = 8
};

struct cpu_rings {
    int cpu;
    struct ring samples, sideband;
    uint32_t stack_bytes; /* the most that a sample may copy, for the ring to ride out a delay */
    uint64_t read_before; /* the sum of both tails, to tell whether the CPU has been in use since */
};

struct rings {
    uint32_t samples_a_second; /* of all events, on a busy CPU */
    bool has_steady_rate;      /* only clocks write samples, so that rate is never passed by much */
    uint32_t sharers;          /* the recorders that share the budget */
    /* There is one ring, and `sideband` is a second reader of it. Its small records still fit when
     * a sample does not. */
    bool is_shared;
    int epoll; /* readable when a ring is filling up */
    struct VECTOR(struct cpu_rings) cpus;
    size_t locked_bytes;
};

/* Gives rings to those of `cpus` that have none. After an error it has added none. */
MUST_USE struct error *rings_add(struct rings *rings, const struct cpu_mask *cpus);
void rings_close(struct rings *rings);
