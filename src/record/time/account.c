#include "record/time/account.h"

#include "base/clock.h"

#include <math.h>

/* So little may have escaped the stops by chance. */
#define LONGEST_CARRIED (12 * MILLISECOND)
#define STANDARD_DEVIATIONS 3

void account_free(struct account *account)
{
    vector_free(&account->kernel_samples);
}

void account_sample(struct account *account, struct books *books, struct sample sample,
                    bool in_kernel)
{
    account->charged_ns += sample.weight;
    account->kernel_ns += in_kernel ? sample.weight : 0;
    account->missing_ns -= (int64_t)sample.weight;
    books_charge(books, sample);
}

static stack_id push_marker(struct store *store, stack_id callers, const char *marker)
{
    return stack_push(store, callers, location_of_marker(store, marker));
}

/* The scales turn the samples' own weights into the time that they are charged. */
static void charge_kernel_samples(struct account *account, struct books *books, thread_id thread,
                                  double call_scale, double fault_scale)
{
    struct store *store = books->store;
    vector_for_each (taken, &account->kernel_samples) {
        uint64_t weight =
            (uint64_t)llround((double)taken->weight * (taken->in_call ? call_scale : fault_scale));
        if (!weight)
            continue;
        stack_id callers =
            taken->in_call ? taken->stack : push_marker(store, taken->stack, MARKER_INFERRED);
        account_sample(account, books,
                       (struct sample){taken->time, weight, thread,
                                       push_marker(store, callers, MARKER_KERNEL), books->cpu, 1},
                       true);
    }
    account->kernel_samples.count = 0;
}

/* Stops are few, so they only share out the missing time, if they can account for it. A sign of a
 * fault is less sure than a call, and counts only for what the calls leave. */
static void explain_missing(struct account *account, struct books *books, thread_id thread,
                            bool has_faulted)
{
    double missing = fmax((double)account->missing_ns, 0), calls = 0, faults = 0, variance = 0;
    vector_for_each (taken, &account->kernel_samples) {
        double weight = taken->in_call || has_faulted ? (double)taken->weight : 0;
        *(taken->in_call ? &calls : &faults) += weight;
        variance += weight * weight;
    }
    double fault_share = faults ? fmin(fmax(missing - calls, 0) / faults, 1) : 0;
    double seen = calls + fault_share * faults;
    double scale =
        seen && missing <= seen + STANDARD_DEVIATIONS * sqrt(variance) ? missing / seen : 1;
    charge_kernel_samples(account, books, thread, scale, scale * fault_share);
}

/* Time may also be missing because samples were lost, or a hypervisor made them late. So it is the
 * kernel's only as far as the thread's system time goes. */
static void charge_unexplained(struct account *account, struct books *books, thread_id thread)
{
    if (account->missing_ns > (int64_t)LONGEST_CARRIED) {
        account->unexplained_ns += (uint64_t)account->missing_ns;
        account->missing_ns = 0;
    }
    uint64_t weight = LESSER(account->unexplained_ns,
                             account->system_ns - LESSER(account->system_ns, account->kernel_ns));
    account->unexplained_ns -= weight;
    account->charged_ns += weight;
    account->kernel_ns += weight;
    books_charge_marker(books, (struct sample){account->read_at, weight, thread, 0, books->cpu, 0},
                        MARKER_KERNEL);
}

void account_reading(struct account *account, struct books *books, thread_id thread, uint64_t time,
                     const struct cpu_time *reading)
{
    const struct cpu_time *before = &account->reading;
    if (account->has_reading && reading->total_ns >= before->total_ns) {
        account->counted_ns += reading->total_ns - before->total_ns;
        account->missing_ns += (int64_t)(reading->total_ns - before->total_ns);
        account->system_ns += reading->system_ns - LESSER(reading->system_ns, before->system_ns);
        explain_missing(account, books, thread, reading->faults > before->faults);
        charge_unexplained(account, books, thread);
    } else {
        account_close(account, books, thread);
        account->counted_ns += account->charged_ns - account->charged_at_reading;
        account->missing_ns = 0;
    }
    account->has_reading = true;
    account->reading = *reading;
    account->read_at = time;
    account->charged_at_reading = account->charged_ns;
}

void account_close(struct account *account, struct books *books, thread_id thread)
{
    charge_kernel_samples(account, books, thread, 1, account->reading.faults ? 1 : 0);
}

uint64_t account_counted(const struct account *account)
{
    return account->counted_ns
               ? account->counted_ns + account->charged_ns - account->charged_at_reading
               : 0;
}
