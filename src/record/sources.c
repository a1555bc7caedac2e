#include "record/sources.h"

#include "base/clock.h"
#include "record/record.h"
#include "source/obstacle.h"

#include <errno.h>
#include <string.h>

const char *record_source_name(size_t index)
{
    static const char *const names[] = {"auto", "perf", "ptrace", NULL};
    return names[index];
}

static bool is_refusal(int code)
{
    return code == EACCES || code == EPERM || code == ENOSYS || code == ENODEV || code == EMFILE ||
           code == ENOMEM;
}

static bool needs_events(const struct source_options *options)
{
    for (size_t i = 0; i < options->extra_event_count; i++)
        if (!options->extra_events[i].optional)
            return true;
    return false;
}

/* What a failed attempt pushed must not be told twice. */
static void discard_events(struct event_queue *queue)
{
    event_queue_advance(queue, clock_now());
    for (struct event *event; (event = event_queue_take(queue));)
        free(event);
}

struct error *source_open(const char *wanted, const struct source_options *options,
                          struct event_queue *queue, struct source **source, char **notice)
{
    const struct target *target = options->target;
    bool is_wide = target->kind == TARGET_CGROUP || target->kind == TARGET_MACHINE;
    if (options->hooks || (wanted && !strcmp(wanted, "ptrace")))
        return is_wide
                   ? error_new(
                         "--cgroup and --all need perf events; ptrace can record a process with -p")
                   : ptrace_source_open(options, queue, source);

    AUTO_ERROR struct error *refusal = perf_source_open(options, queue, source);
    if (!refusal)
        return NULL;
    if (target->kind == TARGET_CGROUP && (refusal->code == ENOENT || refusal->code == EBADF))
        return error_wrap(TAKE(refusal), "%s is not a cgroup with the perf_event controller",
                          target->cgroup);
    AUTO(obstacle_free) struct obstacle obstacle = {0};
    if (is_refusal(refusal->code))
        obstacle = obstacle_to_perf(is_wide                          ? -1
                                    : target->kind == TARGET_PROCESS ? target->pid
                                                                     : 0,
                                    refusal->code);
    if (is_wide || needs_events(options) || (wanted && !strcmp(wanted, "perf")) ||
        refusal->code == ESRCH)
        return obstacle.cause ? error_new("perf events are refused, because %s. %s", obstacle.cause,
                                          obstacle.remedy)
                              : TAKE(refusal);

    const char *cause = obstacle.cause ? obstacle.cause : refusal->message;
    discard_events(queue);
    AUTO_ERROR struct error *second = ptrace_source_open(options, queue, source);
    if (second)
        return error_new("both perf events and ptrace are refused, and either would do.\n"
                         "  perf: %s. %s\n  ptrace: %s",
                         cause, obstacle.remedy ? obstacle.remedy : "", second->message);
    *notice = xformat("sampling by ptrace, because perf events are refused: %s", cause);
    return NULL;
}
