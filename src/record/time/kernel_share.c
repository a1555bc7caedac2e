#include "record/time/kernel_share.h"

#include "base/clock.h"

#include <math.h>

/* The stops themselves take some kernel time, and ticks are few. No sample of user code is called
 * the kernel's for so little. */
#define SLACK_SHARE 0.02
#define SLACK_NS (10.0 * MILLISECOND)

static double kernel_weight(const struct stop_samples *samples)
{
    double weight = 0;
    vector_for_each (sample, samples)
        weight += cpu_mode_is_kernel(sample->mode) ? (double)sample->row.weight : 0;
    return weight;
}

/* Time that was counted, or has no user stack, is the kernel's for certain. */
static bool may_move(const struct stop_sample *sample, enum cpu_mode from)
{
    return sample->mode == from && sample->row.count && sample->row.stack;
}

/* Takes samples at even distances. Returns how much of `amount` is left. */
static double move(struct stop_samples *samples, enum cpu_mode from, enum cpu_mode to,
                   double amount)
{
    double movable = 0, due = 0;
    vector_for_each (sample, samples)
        movable += may_move(sample, from) ? (double)sample->row.weight : 0;
    if (amount <= 0 || !movable)
        return amount;
    double part = fmin(amount / movable, 1);
    vector_for_each (sample, samples) {
        if (!may_move(sample, from))
            continue;
        double weight = (double)sample->row.weight;
        due += part * weight;
        if (due >= weight / 2) {
            sample->mode = to;
            due -= weight;
            amount -= weight;
        }
    }
    return amount;
}

static void agree_with_ticks(struct kernel_share *share)
{
    struct stop_samples *samples = &share->waiting;
    double whole = (double)share->charged_ns;
    double counted = whole * (double)share->system_ns / (double)(share->user_ns + share->system_ns);
    double lack = counted - (double)share->charged_kernel_ns - kernel_weight(samples);
    double slack = SLACK_SHARE * whole + SLACK_NS;
    if (lack < 0)
        move(samples, CPU_MODE_LONG_CALL, CPU_MODE_USER,
             move(samples, CPU_MODE_KERNEL, CPU_MODE_USER, -lack) - slack);
    else
        move(samples, CPU_MODE_USER, CPU_MODE_KERNEL,
             move(samples, CPU_MODE_EITHER, CPU_MODE_KERNEL, lack - slack));
}

void kernel_share_charge(struct kernel_share *share, struct charger *charger)
{
    vector_for_each (sample, &share->waiting)
        share->charged_ns += sample->row.weight;
    if (share->user_ns || share->system_ns)
        agree_with_ticks(share);
    vector_for_each (sample, &share->waiting) {
        struct sample row = sample->row;
        if (cpu_mode_is_kernel(sample->mode)) {
            share->charged_kernel_ns += row.weight;
            row.stack = stack_push_marker(charger->store, row.stack, MARKER_KERNEL);
        }
        charger_add_sample(charger, row);
    }
    vector_free(&share->waiting);
}
