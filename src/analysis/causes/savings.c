#include "analysis/causes/savings.h"

struct saving hotspot_saving(struct attribution *attribution, const struct hotspot *hotspot,
                             struct saving part)
{
    double share = hotspot->cpu_effect_ns / attribution->effect_ns;
    return (struct saving){share * part.share, share * part.low, share * part.high};
}

double hotspot_most_saving(struct attribution *attribution, const struct hotspot *hotspot,
                           double part)
{
    return part * hotspot_effect(hotspot) / attribution->effect_ns;
}
