#include "process/events/generic_events.h"

#include "base/memory.h"

#include <linux/perf_event.h>
#include <string.h>

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct generic_event simple[] = {
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "Time on a core"},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Time on a core, by the core's timer"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults of any kind"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for storage"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Times that a thread left its core"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves to another core"},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses that trapped"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions that the kernel emulated"},
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Core clock cycles"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions completed"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES),
     "Cache accesses: last level on Intel, level 2 on AMD, level 1 on Arm"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), "Those of cache-references that missed"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches completed"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Branches that were mispredicted"},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Bus clock cycles"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles of a clock whose rate is fixed"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "Cycles in which no instruction was ready to issue"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "Cycles in which execution could take no more work"},
};

/* In the kernel's order. */
static const struct {
    const char *name, *description;
} caches[] = {
    {"L1-dcache", "the level 1 data cache"},  {"L1-icache", "the level 1 instruction cache"},
    {"LLC", "the last-level cache"},          {"dTLB", "the data TLB"},
    {"iTLB", "the instruction TLB"},          {"branch", "the branch predictor"},
    {"node", "the local NUMA node's memory"},
};
static const struct {
    const char *one, *many, *title;
} operations[] = {
    {"load", "loads", "Loads"},
    {"store", "stores", "Stores"},
    {"prefetch", "prefetches", "Prefetches"},
};

bool generic_event_at(size_t index, struct generic_event *event)
{
    if (index < LENGTH(simple)) {
        *event = simple[index];
        return true;
    }
    index -= LENGTH(simple);
    size_t miss = index % 2, operation = index / 2 % 3, cache = index / 6;
    if (cache >= LENGTH(caches))
        return false;
    *event = (struct generic_event){.type = PERF_TYPE_HW_CACHE,
                                    .config = cache | operation << 8 | miss << 16};
    snprintf(event->name, sizeof event->name, "%s-%s%s", caches[cache].name,
             miss ? operations[operation].one : operations[operation].many, miss ? "-misses" : "");
    snprintf(event->description, sizeof event->description, "%s that %s %s",
             operations[operation].title, miss ? "missed" : "went to", caches[cache].description);
    return true;
}

bool generic_event_find(const char *name, struct generic_event *event)
{
    for (size_t i = 0; generic_event_at(i, event); i++)
        if (strcasecmp(name, event->name) == 0 ||
            (event->alias && strcasecmp(name, event->alias) == 0))
            return true;
    return false;
}

char *event_name_meaning(const char *typed)
{
    struct generic_event generic;
    AUTO_FREE char *base = xstrndup(typed, strcspn(typed, ":/"));
    return xstrdup(generic_event_find(base, &generic) ? generic.name : base);
}

static char mode_of(const char *name)
{
    const char *modifiers = strrchr(name, strchr(name, '/') ? '/' : ':');
    bool user = modifiers && strchr(modifiers, 'u'), kernel = modifiers && strchr(modifiers, 'k');
    return user == kernel ? '\0' : user ? 'u' : 'k';
}

bool event_names_share_modes(const char *one, const char *other)
{
    return mode_of(one) == mode_of(other);
}
