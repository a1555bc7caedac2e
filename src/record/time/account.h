/* One thread's CPU time: what the kernel counted, and what has been charged to sample rows.
 *
 * An ordinary user gets no sample for a tick that falls in the kernel, and nobody gets one in the
 * middle of a context switch. That time is the difference of the two sums. It is charged to
 * [kernel], under the stacks of kernel samples: those for which a thread was stopped, and found to
 * be leaving the kernel. A reading is the kernel's count of the thread's time at one moment. */
#pragma once

#include "process/events/event.h"
#include "record/time/charger.h"

struct kernel_sample {
    uint64_t time, weight;
    stack_id stack;
    bool in_call; /* otherwise it showed the sign of a page fault */
    /* Not so for a thread that had only just woken, though its switches take their time in that
     * call; nor for a sign of a fault that an interrupt leaves too. */
    bool was_at_work;
};

/* The clock stops and starts at each switch, and a tick that falls due in between comes some
 * microseconds late, often after the return to user code. So the ticks of a thread that switches
 * very often are weighted, to keep to the kernel's own split of its time. */
struct correction {
    double sampled_ns; /* since the last reading */
    double owed_ns;
    double gain; /* a tick weighs 1 + gain times its period */
};

struct account {
    uint64_t charged_ns, kernel_ns; /* all that has a row, and the kernel's part of it */
    uint64_t counted_ns, system_ns; /* the kernel's own figures for the same */

    bool has_reading; /* a thread whose birth was seen has one of all zeros */
    struct cpu_time reading;
    uint64_t read_at, charged_at_reading;

    /* Counted time without a row: what stops may yet account for, and what they did not. */
    int64_t missing_ns;
    uint64_t unexplained_ns;
    struct VECTOR(struct kernel_sample) kernel_samples;
    /* When the kernel samples were last charged: the weight of one, and counted_ns. */
    uint64_t stop_weight, counted_at_explaining;
    bool has_faulted; /* since then */
    struct correction user, kernel;

    bool has_blocked, woke_into_stop; /* the stop was asked for before it had its core again */
};

void account_free(struct account *account);

void account_sample(struct account *account, struct charger *charger, struct sample sample,
                    bool in_kernel);
void account_kernel_sample(struct account *account, uint64_t time, stack_id stack,
                           const struct sample_event *taken);
void account_switch(struct account *account, const struct event *event);
/* Charges the time that is missing since the reading before. */
void account_reading(struct account *account, struct charger *charger, thread_id thread,
                     uint64_t time, const struct cpu_time *reading);
/* Charges the kernel samples that have waited long, as in a thread that has gone idle. */
void account_checkpoint(struct account *account, struct charger *charger, thread_id thread,
                        uint64_t time);
/* Charges the kernel samples that wait. The account may go on. */
void account_close(struct account *account, struct charger *charger, thread_id thread);

/* The least CPU time that the thread is known to have had, or 0 if it was never read. */
uint64_t account_counted(const struct account *account);
