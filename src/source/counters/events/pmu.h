/* The performance monitoring units that the kernel describes under /sys/bus/event_source. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <linux/perf_event.h>

struct pmu {
    char *name, *folder;
    uint32_t type;
    bool is_core;       /* counts what a processor core executes */
    bool whole_machine; /* cannot tell one program's events from another's */
};

struct pmus {
    struct VECTOR(struct pmu) all; /* by name */
    size_t core_count;             /* more than 1 on a hybrid processor */
    char *sysfs;
};

/* `sysfs` is "/sys", or a folder laid out like it. */
struct pmus pmus_read(const char *sysfs);
void pmus_free(struct pmus *pmus);
const struct pmu *pmus_find(const struct pmus *pmus, const char *name);

/* The text of the named event's file, such as "event=0x3c", or of the one beside it that ends in
 * `suffix`. NULL when there is none; otherwise the caller frees it. */
char *pmu_event_file(const struct pmu *pmu, const char *event, const char *suffix);
/* Whether some kind of core has that event. */
bool pmus_cores_offer(const struct pmus *pmus, const char *event);
struct strings pmu_event_names(const struct pmu *pmu);

/* Applies terms such as "event=0x3c,inv" or "mem-loads,ldlat=50". Later ones win. */
MUST_USE struct error *pmu_apply_terms(const struct pmu *pmu, const char *terms,
                                       struct perf_event_attr *attributes);
