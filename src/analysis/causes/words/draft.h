/* Writes a finding: puts the evidence on one hotspot into the sentences of `dwell explain`. */
#pragma once

#include "analysis/causes/machine/rules.h"
#include "query/numbers.h"

struct finding_draft {
    struct attribution *attribution;
    const struct store *store;
    const struct hotspot *hotspot;
    const struct assessment *assessment;
    struct finding *finding;
    unsigned described; /* one bit for each cause whose evidence it has */
};

/* Each adds the evidence for one cause. Each also gives the verdict, the advice and the source
 * line, where the finding has none yet. */
void describe_compute(struct finding_draft *draft);
void describe_memory(struct finding_draft *draft);
void describe_branches(struct finding_draft *draft);
void describe_sharing(struct finding_draft *draft);
void describe_kernel(struct finding_draft *draft);
void describe_wait(struct finding_draft *draft, enum cause cause);

/* Adds one sentence, which gets its basis appended: "... (simulated)." */
void add_evidence(struct finding_draft *draft, enum basis basis, const char *format, ...)
    PRINTF_LIKE(3);
/* Sets the verdict and the advice unless there are some, and takes the texts over. `site` may be 0.
 */
void conclude(struct finding_draft *draft, site_id site, char *verdict, char *advice);

/* One edit at one line. The texts are taken over. */
struct prescription {
    enum cure cure;
    site_id site; /* 0: the hotspot's hottest line */
    /* The parts, from 0 to 1, of the hotspot's CPU time and of its waiting that the edit removes.
     */
    struct saving of_cpu, of_wait;
    struct saving saves; /* of the elapsed time, for an edit that those cannot describe */
    char *verdict;       /* what is wrong: "copies a std::map" */
    char *advice;        /* the edit, as a sentence */
};

/* Offers a cure. A finding keeps the one that saves most, whatever conclude() was told. */
void prescribe(struct finding_draft *draft, struct prescription prescription);

/* The line that the probes blame most for a cause, which is memory, sharing or branches; or 0. */
site_id blamed_site(const struct finding_draft *draft, enum cause cause);
/* " at file.c:12", or "". */
struct number_text at_site(const struct store *store, site_id id);
/* The mean of one field of struct probe over the hotspot's probes, weighed by probe_weight(). */
#define PROBE_MEAN(hotspot, member) probe_mean(hotspot, offsetof(struct probe, member))
double probe_mean(const struct hotspot *hotspot, size_t offset_of_uint32);
