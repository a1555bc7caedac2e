/* Turns time that a hotspot's threads would save into time that the whole run would, by replaying
 * the run. */
#pragma once

#include "analysis/causes/hotspots.h"
#include "analysis/whatif/edit.h"

/* As a share of the elapsed time, if those parts of its CPU time and of its waiting went away. */
struct saving hotspot_elapsed_saving(struct attribution *attribution, const struct hotspot *hotspot,
                                     struct saving of_cpu, struct saving of_wait);
/* No edit to it saves more. */
double hotspot_most_saving(struct attribution *attribution, const struct hotspot *hotspot);

/* The edit that applies to all of a hotspot's stacks. It lasts until that of another is asked for.
 */
const struct edit *hotspot_edit(struct attribution *attribution, const struct hotspot *hotspot);
struct saving edit_elapsed_saving(const struct attribution *attribution, const struct edit *edit,
                                  struct saving of_cpu, struct saving of_wait);
