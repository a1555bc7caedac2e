#include "analysis/causes/threads/elapsed_saving.h"

#include <math.h>

const struct edit *hotspot_edit(struct attribution *attribution, const struct hotspot *hotspot)
{
    if (attribution->edited != hotspot) {
        edit_close(&attribution->edit);
        free(attribution->edited_stacks);
        attribution->edited = hotspot;
        attribution->edited_stacks = hotspot_stacks(attribution, hotspot);
        edit_open(&attribution->edit, &attribution->pace.schedule, attribution->edited_stacks);
    }
    return &attribution->edit;
}

static struct predicted_share as_predicted(struct saving saving)
{
    return (struct predicted_share){saving.likely, saving.low, saving.high};
}

struct saving edit_elapsed_saving(const struct attribution *attribution, const struct edit *edit,
                                  struct saving of_cpu, struct saving of_wait)
{
    struct predicted_share share = edit_saving(edit, as_predicted(of_cpu), as_predicted(of_wait));
    /* Where a part of the run is selected, shares are of that part. */
    double scale = query_is_narrowed(attribution->query)
                       ? edit->schedule->elapsed_ns / attribution->effect_ns
                       : 1;
    return (struct saving){fmin(scale * share.likely, 1), fmin(scale * fmax(share.low, 0), 1),
                           fmin(scale * share.high, 1)};
}

static struct saving in_proportion(double running, struct saving of_cpu, double waiting,
                                   struct saving of_wait)
{
    return (struct saving){running * of_cpu.likely + waiting * of_wait.likely,
                           running * of_cpu.low + waiting * of_wait.low,
                           running * of_cpu.high + waiting * of_wait.high};
}

struct saving hotspot_elapsed_saving(struct attribution *attribution, const struct hotspot *hotspot,
                                     struct saving of_cpu, struct saving of_wait)
{
    double all_ns = attribution->effect_ns, running = hotspot->cpu_effect_ns / all_ns;
    if (!attribution_is_replayed(attribution))
        return in_proportion(running, of_cpu, hotspot_effect(hotspot) / all_ns - running, of_wait);
    struct saving replayed =
        edit_elapsed_saving(attribution, hotspot_edit(attribution, hotspot), of_cpu, of_wait);
    if (attribution->edit.lock_ns > 0)
        return replayed;
    /* The replay cannot shorten a lock whose holders were not found. */
    struct saving unlocked =
        in_proportion(0, of_cpu, hotspot->wait_effect_ns[CAUSE_LOCKS] / all_ns, of_wait);
    return (struct saving){fmin(replayed.likely + unlocked.likely, 1),
                           fmin(replayed.low + unlocked.low, 1),
                           fmin(replayed.high + unlocked.high, 1)};
}

double hotspot_most_saving(struct attribution *attribution, const struct hotspot *hotspot)
{
    const struct saving all = {1, 1, 1};
    double high = hotspot_elapsed_saving(attribution, hotspot, all, all).high;
    return attribution_is_replayed(attribution) ? fmin(high * edit_margin(&attribution->edit), 1)
                                                : high;
}
