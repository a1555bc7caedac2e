#include "record/time/balance.h"

#include "base/clock.h"

void balance_add_thread(struct balance *balance, thread_id thread, uint64_t running_ns,
                        const struct account *account)
{
    /* Switch records leave out the switches themselves, and take in what a hypervisor steals. */
    uint64_t counted = account_counted(account), charged = account->charged_ns;
    running_ns = counted ? counted : running_ns;
    balance->running_ns += running_ns;
    balance->counted_ns += counted;
    balance->system_ns += account->system_ns;
    balance->charged_ns += charged;
    balance->kernel_ns += account->kernel_ns;
    /* Where running is not measured, a thread's samples are all that is known of it. */
    uint64_t claim = running_ns ? running_ns - LESSER(running_ns, charged) : charged;
    if (claim || !balance->shortfalls.count)
        vector_push(&balance->shortfalls, (struct shortfall){thread, GREATER(claim, 1)});
    balance->threads++;
    balance->unmeasured_threads += !running_ns;
}

/* Among the threads, by how much each ran beyond its samples. */
static void share_out(const struct balance *balance, struct charger *charger, uint64_t amount,
                      const char *marker)
{
    double whole = 0;
    vector_for_each (shortfall, &balance->shortfalls)
        whole += (double)shortfall->ns;
    vector_for_each (shortfall, &balance->shortfalls) {
        struct sample sample = {
            .time_ns = thread_at(charger->store, shortfall->thread)->start_ns,
            .weight = (uint64_t)((double)amount * (double)shortfall->ns / whole),
            .thread = shortfall->thread,
            .measure = charger->cpu,
        };
        charger_add_marker(charger, sample, marker);
    }
}

static void set_times(const struct balance *balance, struct run *run, const struct rusage *usage,
                      uint64_t clock_ns, bool knows_running)
{
    struct cpu_time whole = run->paused_ns ? (struct cpu_time){0} : balance->processes;
    if (usage) {
        run->peak_memory_bytes = (uint64_t)usage->ru_maxrss << 10;
        whole.system_ns = timeval_ns(usage->ru_stime);
        whole.total_ns = timeval_ns(usage->ru_utime) + whole.system_ns;
    }
    run->cpu_ns = knows_running ? balance->running_ns : GREATER(balance->running_ns, clock_ns);
    /* It leaves out the processes that nobody waited for. */
    if (whole.total_ns && whole.total_ns >= run->cpu_ns / 10 * 8 &&
        whole.total_ns >= balance->counted_ns / 50 * 49) {
        run->cpu_ns = whole.total_ns;
        run->user_ns = whole.total_ns - whole.system_ns;
        run->system_ns = whole.system_ns;
    }
}

void balance_settle(const struct balance *balance, struct charger *charger, run_id id,
                    const struct rusage *usage, uint64_t clock_ns)
{
    struct run *run = run_edit(charger->store, id);
    bool knows_running = charger->sees_switches || charger->sees_schedule;
    set_times(balance, run, usage, clock_ns, knows_running);
    uint64_t rest = run->cpu_ns - LESSER(run->cpu_ns, balance->charged_ns);
    uint64_t system = charger->sees_schedule ? 0 : GREATER(run->system_ns, balance->system_ns);
    /* The kernel takes all of a life that met none of its own ticks for user time. Where such lives
     * were sampled, what the samples leave is the kernel's. */
    uint64_t covered = run->lost_samples ? 0 : balance->covered_ns;
    uint64_t kernel = LESSER(system - LESSER(system, balance->kernel_ns) + covered, rest);
    run->unsampled_ns = rest - kernel;
    share_out(balance, charger, kernel, MARKER_KERNEL);
    /* Less is the rounding of each thread's time to whole periods, and no share of anything. */
    uint64_t noticeable = run->cpu_ns / 50;
    if (run->unsampled_ns > noticeable)
        share_out(balance, charger, run->unsampled_ns, MARKER_UNSAMPLED);
    if (!knows_running && balance->unmeasured_threads > 1 &&
        GREATER(kernel, rest - kernel) > noticeable)
        run_warn(charger->store, id,
                 "Switches were not recorded, so the time without samples is divided among threads "
                 "by their samples. Which thread had it is not known.");
}
