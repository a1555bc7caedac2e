#include "record/time/balance.h"

#include "base/clock.h"

void balance_add_thread(struct balance *balance, thread_id thread, uint64_t running_ns,
                        uint64_t charged_ns)
{
    balance->running_ns += running_ns;
    balance->charged_ns += charged_ns;
    /* Where running is not measured, a thread's samples are all that is known of it. */
    uint64_t claim = running_ns ? running_ns - LESSER(running_ns, charged_ns) : charged_ns;
    if (claim || !balance->shortfalls.count)
        vector_push(&balance->shortfalls, (struct shortfall){thread, GREATER(claim, 1)});
    balance->threads++;
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

/* Among the threads, by how much each ran beyond its samples. */
static void share_out(const struct balance *balance, struct books *books, uint64_t amount,
                      const char *marker)
{
    double whole = 0;
    vector_for_each (shortfall, &balance->shortfalls)
        whole += (double)shortfall->ns;
    vector_for_each (shortfall, &balance->shortfalls) {
        struct sample sample = {
            .time_ns = thread_at(books->store, shortfall->thread)->start_ns,
            .weight = (uint64_t)((double)amount * (double)shortfall->ns / whole),
            .thread = shortfall->thread,
            .measure = books->cpu,
        };
        books_charge_marker(books, sample, marker);
    }
}

void balance_settle(const struct balance *balance, struct books *books, run_id id,
                    const struct rusage *usage, uint64_t counted_ns)
{
    struct run *run = run_edit(books->store, id);
    run->cpu_ns = balance->running_ns ? balance->running_ns : counted_ns;
    if (usage) {
        run->peak_memory_bytes = (uint64_t)usage->ru_maxrss << 10;
        uint64_t user = nanoseconds(usage->ru_utime), system = nanoseconds(usage->ru_stime);
        /* It leaves out the processes that nobody waited for. */
        if (user + system >= run->cpu_ns / 10 * 8) {
            run->cpu_ns = user + system;
            run->user_ns = user;
            run->system_ns = system;
        }
    }
    uint64_t rest = run->cpu_ns - LESSER(run->cpu_ns, balance->charged_ns);
    uint64_t kernel = books->dropped_tick_ns
                          ? run->system_ns - LESSER(run->system_ns, books->missing_ticks_ns)
                          : 0;
    kernel = LESSER(kernel, rest);
    run->unsampled_ns = rest - kernel;
    share_out(balance, books, kernel, MARKER_KERNEL);
    /* Less is the rounding of each thread's time to whole periods, and no share of anything. */
    uint64_t noticeable = run->cpu_ns / 50;
    if (run->unsampled_ns > noticeable)
        share_out(balance, books, run->unsampled_ns, MARKER_UNSAMPLED);
    if (!balance->running_ns && balance->threads > 1 && GREATER(kernel, rest - kernel) > noticeable)
        run_warn(books->store, id,
                 "Switches were not recorded, so the time without samples is divided among threads "
                 "by their samples. Which thread had it is not known.");
}
