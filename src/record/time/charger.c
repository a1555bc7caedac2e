#include "record/time/charger.h"

void charger_add_sample(struct charger *charger, struct sample sample)
{
    uint64_t end_ns = saved_time(sample.time_ns + sample.weight);
    sample.time_ns = saved_time(sample.time_ns);
    if (sample.measure != charger->cpu)
        sample.weight = end_ns - sample.time_ns;
    if (sample.weight)
        sample_add(charger->store, &sample);
}

void charger_add_marker(struct charger *charger, struct sample sample, const char *marker)
{
    if (!sample.weight)
        return;
    sample.stack = stack_push_marker(charger->store, 0, marker);
    charger_add_sample(charger, sample);
}

measure_id charger_runnable(struct charger *charger)
{
    if (!charger->runnable)
        charger->runnable = measure_of_wait(charger->store, WAIT_RUNNABLE, "", 0);
    return charger->runnable;
}
