/* The rings of all CPUs, sized to what may be locked in memory. Samples have a ring apart from the
 * side-band records of threads and mappings, so that a flood of samples never costs a name. */
#pragma once

#include "base/vector.h"
#include "source/perf/ring.h"

struct cpu_rings {
    int cpu;
    struct ring samples, sideband;
};

struct rings {
    struct VECTOR(struct cpu_rings) cpus;
    uint32_t stack_bytes; /* the most that a sample may copy, for these rings to ride out a delay */
};

/* `sharers` is the number of recorders that share the budget. */
MUST_USE struct error *rings_open(struct rings *rings, uint32_t samples_a_second, uint32_t sharers);
void rings_close(struct rings *rings);
