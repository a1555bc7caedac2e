#include "record/time/account.h"

#include "base/clock.h"

#include <math.h>

/* So much missing time waits for a stop, even in a thread that has had none. */
#define LEAST_CARRIED (12 * MILLISECOND)
#define STANDARD_DEVIATIONS 3
#define ENOUGH_STOPS 16
#define LONGEST_HELD SECOND
#define LONGEST_CORRECTED_TURN (250 * MICROSECOND)
#define MOST_GAIN 0.25
/* A correction is spread over so many readings, or so much time if that is more. */
#define CORRECTION_READINGS 3
#define LEAST_CORRECTED (30.0 * MILLISECOND)

void account_free(struct account *account)
{
    vector_free(&account->kernel_samples);
}

static void charge(struct account *account, struct charger *charger, struct sample sample,
                   bool in_kernel)
{
    account->charged_ns += sample.weight;
    account->kernel_ns += in_kernel ? sample.weight : 0;
    account->missing_ns -= (int64_t)sample.weight;
    charger_add_sample(charger, sample);
}

void account_sample(struct account *account, struct charger *charger, struct sample sample,
                    bool in_kernel)
{
    struct correction *correction = in_kernel ? &account->kernel : &account->user;
    sample.weight = (uint64_t)llround((double)sample.weight * (1 + correction->gain));
    correction->sampled_ns += (double)sample.weight;
    charge(account, charger, sample, in_kernel);
}

void account_kernel_sample(struct account *account, uint64_t time, stack_id stack,
                           const struct sample_event *taken)
{
    bool was_at_work = cpu_mode_is_kernel(taken->mode) && !account->woke_into_stop;
    vector_push(&account->kernel_samples,
                (struct kernel_sample){time, taken->weight, stack, taken->in_call, was_at_work});
}

void account_switch(struct account *account, const struct event *event)
{
    if (event->switched.out)
        account->has_blocked = !event->switched.preempted;
    else
        account->woke_into_stop =
            event->switched.in_stop && (account->has_blocked || account->woke_into_stop);
}

static void correct(struct correction *correction, double counted_ns)
{
    double spread = fmax(CORRECTION_READINGS * counted_ns, LEAST_CORRECTED);
    double owed = correction->owed_ns + counted_ns - correction->sampled_ns;
    owed = fmax(fmin(owed, spread), -spread);
    *correction = (struct correction){0, owed, fmax(fmin(owed / spread, MOST_GAIN), -MOST_GAIN)};
}

static void correct_ticks(struct account *account, uint64_t total_ns, uint64_t system_ns,
                          uint64_t switches)
{
    if (total_ns > switches * LONGEST_CORRECTED_TURN) {
        account->user = account->kernel = (struct correction){0};
        return;
    }
    correct(&account->user, (double)total_ns - (double)system_ns);
    correct(&account->kernel, (double)system_ns);
}

static void charge_kernel_sample(struct account *account, struct charger *charger, thread_id thread,
                                 const struct kernel_sample *taken, double weight)
{
    if (weight < 1)
        return;
    struct store *store = charger->store;
    stack_id callers =
        taken->in_call ? taken->stack : stack_push_marker(store, taken->stack, MARKER_INFERRED);
    charge(account, charger,
           (struct sample){taken->time, (uint64_t)llround(weight), thread,
                           stack_push_marker(store, callers, MARKER_KERNEL), charger->cpu, 1},
           true);
    account->stop_weight = taken->weight;
}

/* Stops are few, so they only share out the missing time, if they can account for it. Those that
 * caught the kernel at work come first. The others overstate, and count only for what is left. */
static void explain_missing(struct account *account, struct charger *charger, thread_id thread,
                            double missing)
{
    double at_work = 0, others = 0, waking = 0, variance = 0;
    vector_for_each (taken, &account->kernel_samples) {
        taken->weight *= taken->in_call || taken->was_at_work || account->has_faulted;
        *(taken->was_at_work ? &at_work : &others) += (double)taken->weight;
        waking += taken->in_call && !taken->was_at_work ? (double)taken->weight : 0;
        variance += (double)taken->weight * (double)taken->weight;
    }
    /* The weights of all stops add up to the CPU time, so the false ones took from the rest. */
    double whole = (double)(account->counted_ns - account->counted_at_explaining);
    double boost = whole ? whole / fmax(whole - waking, whole / 2) : 1;
    double others_share = others ? fmin(fmax(missing - boost * at_work, 0) / others, 1) : 0;
    double seen = boost * at_work + others_share * others;
    bool accounts_for_it = seen && missing <= seen + STANDARD_DEVIATIONS * sqrt(variance);
    double scale = accounts_for_it ? missing / seen : 1;
    vector_for_each (taken, &account->kernel_samples)
        charge_kernel_sample(account, charger, thread, taken,
                             (double)taken->weight * scale *
                                 (taken->was_at_work ? boost : others_share));
    account->kernel_samples.count = 0;
    account->has_faulted = false;
    account->counted_at_explaining = account->counted_ns;
}

static bool awaits_stops(const struct account *account, uint64_t time)
{
    size_t at_work = 0;
    vector_for_each (taken, &account->kernel_samples)
        at_work += taken->was_at_work;
    return account->kernel_samples.count && at_work < ENOUGH_STOPS &&
           time < account->kernel_samples.items[0].time + LONGEST_HELD;
}

/* As much as may escape the stops by chance. */
static int64_t most_between_stops(const struct account *account)
{
    return (int64_t)((1 + STANDARD_DEVIATIONS) * account->stop_weight);
}

/* Time may also be missing because samples were lost, or a hypervisor made them late. So it is the
 * kernel's only as far as the thread's system time goes. */
static void charge_unexplained(struct account *account, struct charger *charger, thread_id thread)
{
    if (account->missing_ns > GREATER(most_between_stops(account), (int64_t)LEAST_CARRIED)) {
        account->unexplained_ns += (uint64_t)account->missing_ns;
        account->missing_ns = 0;
    }
    uint64_t weight = LESSER(account->unexplained_ns,
                             account->system_ns - LESSER(account->system_ns, account->kernel_ns));
    account->unexplained_ns -= weight;
    account->charged_ns += weight;
    account->kernel_ns += weight;
    charger_add_marker(charger,
                       (struct sample){account->read_at, weight, thread, 0, charger->cpu, 0},
                       MARKER_KERNEL);
}

void account_reading(struct account *account, struct charger *charger, thread_id thread,
                     uint64_t time, const struct cpu_time *reading)
{
    const struct cpu_time *before = &account->reading;
    if (account->has_reading && reading->total_ns >= before->total_ns) {
        uint64_t total = reading->total_ns - before->total_ns;
        uint64_t system = reading->system_ns - LESSER(reading->system_ns, before->system_ns);
        account->counted_ns += total;
        account->missing_ns += (int64_t)total;
        account->system_ns += system;
        correct_ticks(account, total, system, reading->switches - before->switches);
        account->has_faulted |= reading->faults > before->faults;
        if (!awaits_stops(account, time)) {
            explain_missing(account, charger, thread, (double)account->missing_ns);
            charge_unexplained(account, charger, thread);
        }
    } else {
        account_close(account, charger, thread);
        account->counted_ns += account->charged_ns - account->charged_at_reading;
        account->missing_ns = 0;
        account->user = account->kernel = (struct correction){0};
    }
    account->has_reading = true;
    account->reading = *reading;
    account->read_at = time;
    account->charged_at_reading = account->charged_ns;
}

void account_close(struct account *account, struct charger *charger, thread_id thread)
{
    uint64_t charged = account->charged_ns;
    double at_reading =
        fmax((double)account->missing_ns + (double)(charged - account->charged_at_reading), 0);
    double since = 0;
    vector_for_each (taken, &account->kernel_samples)
        since += taken->was_at_work && taken->time > account->read_at ? (double)taken->weight : 0;
    explain_missing(account, charger, thread, at_reading + since);
    account->charged_at_reading += LESSER(account->charged_ns - charged, (uint64_t)at_reading);
}

void account_checkpoint(struct account *account, struct charger *charger, thread_id thread,
                        uint64_t time)
{
    if (account->kernel_samples.count && time > account->read_at + LONGEST_HELD)
        account_close(account, charger, thread);
}

uint64_t account_counted(const struct account *account)
{
    return account->counted_ns
               ? account->counted_ns + account->charged_ns - account->charged_at_reading
               : 0;
}
