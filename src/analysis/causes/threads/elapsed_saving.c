#include "analysis/causes/threads/elapsed_saving.h"

struct saving hotspot_elapsed_saving(struct attribution *attribution, const struct hotspot *hotspot,
                                     struct saving of_cpu, struct saving of_wait)
{
    double running = hotspot->cpu_effect_ns / attribution->effect_ns;
    double waiting = hotspot_effect(hotspot) / attribution->effect_ns - running;
    return (struct saving){running * of_cpu.likely + waiting * of_wait.likely,
                           running * of_cpu.low + waiting * of_wait.low,
                           running * of_cpu.high + waiting * of_wait.high};
}
