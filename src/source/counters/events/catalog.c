#include "source/counters/events/catalog.h"

#include "process/events/generic_events.h"
#include "source/counters/events/names.h"
#include "source/counters/events/vendor.h"
#include "source/counters/probe.h"

#include <glob.h>
#include <string.h>

struct catalog_search {
    struct catalog *catalog;
    const struct pmus *pmus;
    const char *word;
};

static char *try_event(const struct pmus *pmus, const char *name)
{
    AUTO(counters_free) struct counters counters = {0};
    AUTO_ERROR struct error *error = counters_parse(pmus, name, &counters);
    if (error)
        return xstrdup(error->message);
    counters_probe(pmus, &counters);
    return TAKE(vector_last(&counters)->unavailable);
}

static struct catalog_entry *offer(const struct catalog_search *search, const char *kind,
                                   const char *name, const char *description)
{
    if (search->word && !strcasestr(name, search->word) && !strcasestr(description, search->word) &&
        strcasecmp(kind, search->word) != 0)
        return NULL;
    vector_push(search->catalog,
                (struct catalog_entry){xstrdup(name), xstrdup(description), kind, NULL});
    return vector_last(search->catalog);
}

static void offer_and_try(const struct catalog_search *search, const char *kind, const char *name,
                          const char *description)
{
    struct catalog_entry *entry = offer(search, kind, name, description);
    if (entry)
        entry->unavailable = try_event(search->pmus, name);
}

static void offer_generic(const struct catalog_search *search)
{
    struct generic_event event;
    for (size_t i = 0; generic_event_at(i, &event); i++) {
        AUTO_FREE char *description = event.alias
                                          ? xformat("%s (or %s)", event.description, event.alias)
                                          : xstrdup(event.description);
        offer_and_try(search,
                      event.type == PERF_TYPE_SOFTWARE   ? "software"
                      : event.type == PERF_TYPE_HARDWARE ? "hardware"
                                                         : "cache",
                      event.name, description);
    }
}

static void offer_from_sysfs(const struct catalog_search *search, const struct pmu *pmu)
{
    AUTO(strings_free) struct strings events = pmu_event_names(pmu);
    vector_for_each (event, &events) {
        AUTO_FREE char *name = xformat("%s/%s/", pmu->name, *event);
        AUTO_FREE char *terms = pmu_event_file(pmu, *event, "");
        offer_and_try(search, "pmu", name, terms ? terms : "");
    }
}

static void offer_from_vendor(void *search, const char *name, const char *description)
{
    offer_and_try(search, "vendor", name, description ? description : "");
}

/* Closing a tracepoint takes the kernel tens of milliseconds, so the first speaks for all. */
static void offer_tracepoints(const struct catalog_search *search)
{
    AUTO_FREE char *pattern = xformat("%s/kernel/tracing/events/*/*/id", search->pmus->sysfs);
    AUTO(globfree) glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    AUTO_FREE char *unavailable = NULL;
    for (size_t i = 0, offered = 0; i < found.gl_pathc; i++) {
        char *name = found.gl_pathv[i] + strlen(pattern) - strlen("*/*/id");
        *strrchr(name, '/') = '\0';
        name[strcspn(name, "/")] = ':';
        struct catalog_entry *entry = offer(search, "tracepoint", name, "");
        if (entry && !offered++)
            unavailable = try_event(search->pmus, name);
        if (entry && unavailable)
            entry->unavailable = xstrdup(unavailable);
    }
}

struct error *catalog_build(struct catalog *catalog, const struct pmus *pmus, const char *word)
{
    struct catalog_search search = {catalog, pmus, word};
    offer_generic(&search);
    vector_for_each (pmu, &pmus->all)
        offer_from_sysfs(&search, pmu);
    if (word)
        offer_tracepoints(&search);
    return pmus->core_count ? vendor_events_visit(offer_from_vendor, &search) : NULL;
}

void catalog_free(struct catalog *catalog)
{
    vector_for_each (entry, catalog) {
        free(entry->name);
        free(entry->description);
        free(entry->unavailable);
    }
    vector_free(catalog);
}
