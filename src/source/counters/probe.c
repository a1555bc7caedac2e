#include "source/counters/probe.h"

#include "base/system/file.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct group_member {
    int descriptor;
    const struct encoding *encoding;
};

/* The events of one group that are open so far. The first of each PMU leads the rest. */
struct open_group VECTOR(struct group_member);

int counter_open(const struct perf_event_attr *attributes, pid_t task, int cpu, int leader)
{
    return (int)syscall(SYS_perf_event_open, attributes, task, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

static void group_close(struct open_group *group)
{
    vector_for_each (opened, group)
        close(opened->descriptor);
    vector_free(group);
}

/* 0, or the errno of the refusal. */
static int group_add(struct open_group *group, const struct encoding *encoding)
{
    int leader = -1;
    vector_for_each (opened, group) {
        if (leader < 0 && encodings_share_pmu(opened->encoding, encoding))
            leader = opened->descriptor;
    }
    struct perf_event_attr attributes = encoding->attributes;
    /* Drivers check that a group fits only for events that are going to be enabled. */
    attributes.disabled = attributes.enable_on_exec = leader < 0;
    int descriptor = counter_open(&attributes, 0, -1, leader);
    if (descriptor < 0)
        return errno;
    vector_push(group, (struct group_member){descriptor, encoding});
    return 0;
}

static bool happens_only_in_kernel(const struct perf_event_attr *attributes)
{
    return attributes->type == PERF_TYPE_TRACEPOINT ||
           (attributes->type == PERF_TYPE_SOFTWARE &&
            (attributes->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
             attributes->config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static int try_modes(struct open_group *group, struct counter *counter, struct encoding *encoding)
{
    struct perf_event_attr *attributes = &encoding->attributes;
    int refusal = group_add(group, encoding);
    if (refusal != EACCES || counter->chose_modes || attributes->exclude_kernel ||
        happens_only_in_kernel(attributes))
        return refusal;
    attributes->exclude_kernel = true;
    counter->user_only = !counter_is_clock(counter);
    int second = group_add(group, encoding);
    /* Some PMUs cannot leave the kernel out, so the privilege is what is missing. */
    return second == EINVAL && encoding->pmu && !encoding->pmu->is_core ? refusal : second;
}

static int try_precisions(struct open_group *group, struct counter *counter,
                          struct encoding *encoding)
{
    struct perf_event_attr *attributes = &encoding->attributes;
    if (!attributes->sample_period || counter->chose_precision || !encoding_is_hardware(encoding))
        return try_modes(group, counter, encoding);
    /* Level 3 is not asked for: it has only one counter on many Intel processors. */
    for (unsigned precision = 2;; precision--) {
        attributes->precise_ip = precision;
        int refusal = try_modes(group, counter, encoding);
        if (!refusal || !precision)
            return refusal;
    }
}

static char *explain_refusal(const struct pmus *pmus, const struct encoding *encoding, int refusal)
{
    long paranoid = file_read_number("/proc/sys/kernel/perf_event_paranoid", 2);
    if (refusal == EPERM || refusal == ENOSYS)
        return xstrdup("perf events are blocked here, as in most containers");
    if (refusal == EACCES && paranoid > 2)
        return xformat("perf_event_paranoid=%ld forbids perf events", paranoid);
    if (encoding_is_hardware(encoding) && !pmus->core_count)
        return xstrdup("this machine has no hardware counters");
    if (refusal == EACCES)
        return xformat("it is counted in the kernel, which perf_event_paranoid=%ld forbids",
                       paranoid);
    if (refusal == ENOENT || refusal == EOPNOTSUPP || refusal == EINVAL || refusal == ENODEV)
        return xstrdup(encoding->attributes.sample_period ? "this processor cannot sample on it"
                                                          : "this processor does not count it");
    return xformat("the kernel refuses it: %s", strerror(refusal));
}

static void drop_encoding(struct counter *counter, size_t index)
{
    struct encoding *items = counter->encodings.items;
    memmove(&items[index], &items[index + 1], (--counter->encodings.count - index) * sizeof *items);
}

/* Returns false when the counter works, but not in its group. */
static bool probe_counter(const struct pmus *pmus, struct open_group *group,
                          struct counter *counter)
{
    bool fits = true;
    for (size_t i = 0; i < counter->encodings.count;) {
        struct encoding *encoding = &counter->encodings.items[i];
        int refusal = try_precisions(group, counter, encoding);
        if (refusal && group->count) {
            AUTO(group_close) struct open_group alone = {0};
            refusal = try_precisions(&alone, counter, encoding);
            fits &= refusal != 0;
        }
        if (!refusal) {
            i++;
            continue;
        }
        if (counter->encodings.count == 1)
            counter->unavailable = explain_refusal(pmus, encoding, refusal);
        counter->some_cores = true;
        drop_encoding(counter, i);
    }
    return fits;
}

void counters_probe(const struct pmus *pmus, struct counters *counters)
{
    AUTO(group_close) struct open_group group = {0};
    unsigned number = 0;
    vector_for_each (counter, counters) {
        if (!counter->group || counter->group != number)
            group_close(&group);
        number = counter->group;
        if (counter->unavailable)
            counter->encodings.count = 0;
        else if (!probe_counter(pmus, &group, counter))
            counter->group = 0;
    }
}
