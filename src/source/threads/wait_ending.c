#include "source/threads/wait_ending.h"

#include "base/clock.h"
#include "base/text/lines.h"

#include <linux/futex.h>
#include <sys/wait.h>

enum {
    MUTEX_CONTENDED = 2,    /* the value of glibc's lock word while a thread waits */
    MUTEX_OWNER_OFFSET = 8, /* in its pthread_mutex_t */
};

/* A timespec or a timeval, whose second member counts in `unit_ns`. 0 for none, or for years. */
static uint64_t read_time(const struct watch *watch, const char *call, uint64_t address,
                          uint64_t unit_ns)
{
    uint32_t words[4] = {0};
    bool is_narrow = watch->machine == MACHINE_I386 && !text_ends_with(call, "64") &&
                     !text_ends_with(call, "pwait2");
    if (!address || !watch_read_memory(watch, address, words, is_narrow ? 8 : 16) ||
        (!is_narrow && words[1]))
        return 0;
    return words[0] * SECOND + words[is_narrow ? 1 : 2] * unit_ns;
}

static uint64_t milliseconds(uint64_t argument)
{
    return (int)argument > 0 ? (uint32_t)argument * MILLISECOND : 0;
}

static uint64_t monotonic_of(uint64_t realtime)
{
    return realtime - LESSER(realtime, clock_read(CLOCK_REALTIME) - clock_now());
}

static void find_sleep_ending(struct wait_ending *ending, const struct watch *watch,
                              const char *name, const uint64_t *arguments)
{
    bool has_clock = text_starts_with(name, "clock_");
    uint64_t time = read_time(watch, name, arguments[has_clock ? 2 : 0], 1);
    if (!has_clock || !(arguments[1] & TIMER_ABSTIME))
        ending->timeout_ns = time;
    else
        ending->deadline = (clockid_t)arguments[0] == CLOCK_REALTIME ? monotonic_of(time) : time;
}

/* The kernel clears a thread's tid, and wakes that futex, when the thread ends. */
static void find_futex_ending(struct wait_ending *ending, const struct watch *watch,
                              const char *name, const uint64_t *arguments)
{
    int operation = (int)arguments[1], command = operation & FUTEX_CMD_MASK;
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
        return;
    if ((uint32_t)arguments[2] == MUTEX_CONTENDED)
        watch_read_memory(watch, arguments[0] + MUTEX_OWNER_OFFSET, &ending->awaited,
                          sizeof ending->awaited);
    else if (!(operation & FUTEX_PRIVATE_FLAG))
        ending->awaited = (uint32_t)arguments[2];

    uint64_t time = read_time(watch, name, arguments[3], 1);
    if (command == FUTEX_WAIT)
        ending->timeout_ns = time;
    else
        ending->deadline = operation & FUTEX_CLOCK_REALTIME ? monotonic_of(time) : time;
}

void wait_ending_find(struct wait_ending *ending, const struct watch *watch,
                      const struct call *call)
{
    struct call_kind kind = call_classify(watch->machine, call->number);
    const uint64_t *arguments = call->arguments;
    if (!kind.name)
        return;
    if (kind.type == CALL_FUTEX)
        find_futex_ending(ending, watch, kind.name, arguments);
    else if (kind.type == CALL_SLEEP)
        find_sleep_ending(ending, watch, kind.name, arguments);
    else if (kind.type == CALL_EPOLL)
        ending->timeout_ns = milliseconds(arguments[3]);
    else if (!strcmp(kind.name, "epoll_pwait2"))
        ending->timeout_ns = read_time(watch, kind.name, arguments[3], 1);
    else if (!strcmp(kind.name, "poll"))
        ending->timeout_ns = milliseconds(arguments[2]);
    else if (kind.type == CALL_POLL)
        ending->timeout_ns = read_time(watch, kind.name, arguments[2], 1);
    else if (kind.type == CALL_SELECT)
        ending->timeout_ns = read_time(watch, kind.name, arguments[4],
                                       text_starts_with(kind.name, "pselect") ? 1 : MICROSECOND);
    else if (!strcmp(kind.name, "waitid"))
        ending->awaited = arguments[0] == P_PID ? (uint32_t)arguments[1] : 0;
    else if (kind.type == CALL_CHILD && text_starts_with(kind.name, "wait"))
        ending->awaited = (int)arguments[0] > 0 ? (uint32_t)arguments[0] : 0;
}
