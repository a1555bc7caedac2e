#include "job/exit_watch.h"

#include "base/clock.h"
#include "base/system/thread.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *await_end(void *context)
{
    struct exit_watch *watch = context;
    struct pollfd polled[] = {{watch->descriptor, POLLIN, 0}, {watch->quit, POLLIN, 0}};
    if (poll(polled, LENGTH(polled), -1) > 0 && polled[0].revents)
        watch->ended_at = clock_now();
    return NULL;
}

struct error *exit_watch_open(struct exit_watch *watch, pid_t pid)
{
    if ((watch->descriptor = (int)syscall(SYS_pidfd_open, pid, 0)) < 0)
        return NULL;
    if ((watch->quit = eventfd(0, EFD_CLOEXEC)) < 0)
        return error_errno("cannot watch process %d", pid);
    TRY(thread_start(&watch->thread, await_end, watch));
    watch->has_thread = true;
    return NULL;
}

void exit_watch_close(struct exit_watch *watch)
{
    if (watch->has_thread) {
        eventfd_write(watch->quit, 1);
        pthread_join(watch->thread, NULL);
    }
    if (watch->descriptor >= 0)
        auto_close(&watch->quit);
    auto_close(&watch->descriptor);
}

uint64_t exit_watch_clock(const struct exit_watch *watch)
{
    uint64_t now = clock_now(), end = watch->ended_at;
    return end ? end : now;
}
