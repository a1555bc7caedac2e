#include "collect/calls/inject/allowance.h"

#include "base/system/file.h"

#include <string.h>

#define LIMIT_LABEL "Max address space"

enum {
    COUNTS_SHARE = 128,
    TRAMPOLINES_SHARE = 32,
};

/* prlimit() would refuse a process that has become another user. */
static uint64_t address_space_limit(uint32_t tid)
{
    AUTO_FREE char *limits = file_read_text("/proc/%u/limits", tid);
    const char *line = limits ? strstr(limits, LIMIT_LABEL) : NULL;
    uint64_t limit = line ? strtoull(line + strlen(LIMIT_LABEL), NULL, 10) : 0;
    return limit ? limit : UINT64_MAX;
}

uint64_t allowance_for_counts(uint32_t tid)
{
    return address_space_limit(tid) / COUNTS_SHARE;
}

uint64_t allowance_for_trampolines(uint32_t tid)
{
    return address_space_limit(tid) / TRAMPOLINES_SHARE;
}
