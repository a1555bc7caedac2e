/* Puts the evidence for each cause into words. */
#pragma once

#include "analysis/causes/rules.h"
#include "query/numbers.h"

struct telling {
    struct inquiry *inquiry;
    const struct store *store;
    const struct suspect *suspect;
    const struct assessment *assessment;
    struct finding *finding;
};

/* Each adds evidence. Where the finding has no verdict yet, it gives the verdict, the advice and
 * the line too. */
void tell_compute(struct telling *telling);
void tell_memory(struct telling *telling);
void tell_branches(struct telling *telling);
void tell_sharing(struct telling *telling);
void tell_kernel(struct telling *telling);
void tell_wait(struct telling *telling, enum cause cause);

void tell(struct telling *telling, enum basis basis, const char *format, ...) PRINTF_LIKE(3);
/* Takes the texts over. `site` may be 0. */
void conclude(struct telling *telling, site_id site, char *verdict, char *advice);

/* The line that the probes blame most for a cause, which is memory or branches; or 0. */
site_id blamed_site(const struct telling *telling, enum cause cause);
/* " at file.c:12", or "". */
struct number_text at_site(const struct store *store, site_id id);
/* Over the probes that count, by their weight. */
#define PROBE_MEAN(suspect, member) probe_mean(suspect, offsetof(struct probe, member))
double probe_mean(const struct suspect *suspect, size_t offset_of_uint32);
