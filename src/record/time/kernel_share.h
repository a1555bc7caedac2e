/* Decides which of the samples that were taken by stopping a thread end in [kernel].
 *
 * A stop shows whether the thread was leaving the kernel, but not truly how often: the interrupt
 * takes a microsecond or two to arrive, and a system call made meanwhile takes the stop. Interrupts
 * that the thread served do not show at all. The kernel's own split of the time is the measure, and
 * samples change sides until they agree with it. Each keeps its weight and its user stack, so no
 * function's total changes. */
#pragma once

#include "process/events/event.h"
#include "record/time/charger.h"

struct stop_sample {
    struct sample row; /* with its user stack, or 0 */
    enum cpu_mode mode;
};

struct stop_samples VECTOR(struct stop_sample);

/* Of one process, or of several small ones. A zeroed one is ready. */
struct kernel_share {
    uint64_t user_ns, system_ns; /* as the kernel counts them, by its ticks */
    uint64_t charged_ns, charged_kernel_ns;
    struct stop_samples waiting;
};

/* Charges the samples that wait. */
void kernel_share_charge(struct kernel_share *share, struct charger *charger);
