#include "source/counters/events/vendor.h"

#include "base/system/library.h"

#include <errno.h>
#include <perfmon/pfmlib.h>

/* pfm_perf_encode_arg_t. Its header declares a second struct perf_event_attr, so it cannot be
 * included beside the kernel's. */
struct encode_request {
    struct perf_event_attr *attributes;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

#define PFM_FUNCTIONS(each)                                                                        \
    each(pfm_initialize) each(pfm_strerror) each(pfm_get_os_event_encoding) each(pfm_get_pmu_info) \
        each(pfm_get_event_info) each(pfm_get_event_attr_info) each(pfm_get_event_next)
LAZY_LIBRARY(pfm, SONAME_PFM, PFM_FUNCTIONS)

static struct error *start(void)
{
    if (!pfm.pfm_get_event_next)
        TRY(pfm_load());
    int result = pfm.pfm_initialize();
    return result == PFM_SUCCESS ? NULL : error_new("libpfm4: %s", pfm.pfm_strerror(result));
}

struct error *vendor_event_encode(const char *name, struct perf_event_attr *attributes)
{
    TRY(start());
    struct encode_request request = {.attributes = attributes, .size = sizeof request};
    int result =
        pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &request);
    if (result == PFM_SUCCESS)
        return NULL;
    struct error *error = error_new("%s", pfm.pfm_strerror(result));
    error->code = result == PFM_ERR_NOTFOUND ? ENOENT : EINVAL;
    return error;
}

static void visit_event(int index, vendor_event_visitor *visit, void *context)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm.pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
        return;
    bool has_masks = false;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm.pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        AUTO_FREE char *name = xformat("%s.%s", event.name, mask.name);
        visit(context, name, mask.desc);
        has_masks = true;
    }
    if (!has_masks)
        visit(context, event.name, event.desc);
}

struct error *vendor_events_visit(vendor_event_visitor *visit, void *context)
{
    TRY(start());
    for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu = {.size = sizeof pmu};
        if (pfm.pfm_get_pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
            pmu.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int index = pmu.first_event; index != -1; index = pfm.pfm_get_event_next(index))
            visit_event(index, visit, context);
    }
    return NULL;
}
