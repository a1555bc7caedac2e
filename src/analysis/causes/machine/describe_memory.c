#include "analysis/causes/layouts.h"
#include "analysis/causes/machine/memory_walk.h"
#include "analysis/causes/words/draft.h"
#include "base/buffer.h"
#include "emulate/overlay.h"
#include "store/tables/property.h"

#include <math.h>

/* In the powers of two in which caches are sized. */
static struct number_text binary_size(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 999.5; unit++)
        size /= 1024;
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.*g %s", size < 10 ? 2 : 3,
             size < 10 ? size : round(size), units[unit]);
    return number;
}

static void describe_working_set(struct finding_draft *draft, const struct memory_walk *walk)
{
    AUTO(buffer_free) struct buffer caches = {0};
    uint64_t largest = 0;
    for (unsigned level = 1; level <= CACHE_LEVELS; level++) {
        AUTO_FREE char *name = xformat(PROPERTY_CACHE, level);
        uint64_t bytes = run_property(draft->store, walk->run, name);
        if (bytes)
            buffer_printf(&caches, "%s%s in L%u", caches.size ? ", " : "; the caches hold ",
                          binary_size(bytes).text, level);
        largest = GREATER(largest, bytes);
    }
    /* Else the set would seem to fit. */
    if (walk->working_set > MOST_CACHED_FOR_A_CORE && walk->working_set < largest)
        buffer_printf(&caches, ", of which one core is taken to get at most %s",
                      binary_size(MOST_CACHED_FOR_A_CORE).text);
    add_evidence(draft, BASIS_ESTIMATED, "Its working set is about %s%s",
                 binary_size(walk->working_set).text, buffer_text(&caches));
}

static void describe_pattern(struct finding_draft *draft, const struct memory_walk *walk,
                             site_id site)
{
    AUTO_FREE char *how = walk->pattern == PATTERN_DEPENDENT
                              ? xstrdup("are dependent loads: each address comes from a load that "
                                        "missed, so they cannot overlap")
                          : walk->pattern == PATTERN_SCATTERED
                              ? xstrdup("are in no order that a prefetcher can follow")
                          : walk->pattern == PATTERN_STRIDED
                              ? xformat("have a stride of %s bytes, too long for a prefetcher",
                                        number_count(walk->stride).text)
                          : walk->stride ? xformat("run in order, with a stride of %s",
                                                   number_of(walk->stride, "byte", "bytes").text)
                                         : xstrdup("run in order");
    add_evidence(draft, BASIS_SIMULATED, "The costliest accesses%s %s",
                 at_site(draft->store, site).text, how);
    double copied = PROBE_MEAN(draft->hotspot, copied_bytes) /
                    (LINE_SIZE * PROBE_MEAN(draft->hotspot, fetched_lines));
    if (copied >= 0.1)
        add_evidence(draft, BASIS_SIMULATED,
                     "Of each cache line that it fetches, %.0f%% is used, and %.0f%% only copied",
                     100 * walk->line_use, 100 * copied);
    else if (!isnan(walk->line_use))
        add_evidence(draft, BASIS_SIMULATED, "Of each cache line that it fetches, %.0f%% is used",
                     100 * walk->line_use);
}

static void describe_layout(struct finding_draft *draft)
{
    static const char *const uses[] = {"not seen in use", "only copied", "loaded into vectors",
                                       "computed with"};
    const struct type_layout *layout = &draft->finding->data;
    AUTO(buffer_free) struct buffer fields = {0};
    for (int use = FIELD_USED; use >= FIELD_UNTOUCHED; use--) {
        AUTO_FREE char *list = layout_list_fields(layout, (enum field_use)use);
        if (list)
            buffer_printf(&fields, "%s%s: %s", fields.size ? "; " : "", uses[use], list);
    }
    if (fields.size)
        add_evidence(draft, BASIS_SIMULATED,
                     "%s is %u bytes, of which it was seen to use %u. Fields %s", layout->type,
                     layout->size, layout->used_bytes, buffer_text(&fields));
    else
        add_evidence(draft, BASIS_SIMULATED, "It walks %s, which is %u bytes", layout->type,
                     layout->size);
}

static char *tell_order(struct finding_draft *draft, const struct memory_walk *walk)
{
    const char *name = walk->array ? text_at(draft->store, walk->array->array) : "an array";
    if (walk->array)
        add_evidence(draft, BASIS_SIMULATED, "The array %s is walked against its order in memory",
                     name);
    return xformat("%swalks %s against its order, with a stride of %s bytes",
                   draft->assessment->user[CAUSE_MEMORY] >= NOTABLE ? "waits for memory: it " : "",
                   name, number_count(walk->stride).text);
}

static char *tell_verdict(struct finding_draft *draft, const struct memory_walk *walk)
{
    const struct type_layout *layout = &draft->finding->data;
    struct number_text size =
        walk->working_set ? binary_size(walk->working_set) : (struct number_text){"its data"};
    if (walk->is_against_order)
        return tell_order(draft, walk);
    if (walk->pattern == PATTERN_DEPENDENT)
        return xformat("waits for memory: it follows dependent loads through %s", size.text);
    if (walk->pattern == PATTERN_SCATTERED)
        return xformat("waits for memory: its accesses are scattered over %s", size.text);
    const struct assessment *assessment = draft->assessment;
    bool mostly_computes = assessment->cause != CAUSE_MEMORY &&
                           assessment->user[CAUSE_COMPUTE] > assessment->user[CAUSE_MEMORY];
    if (layout_is_wasteful(layout))
        return xformat("%s: it uses %u of the %u bytes of each %s",
                       mostly_computes ? "moves more memory than it needs" : "waits for memory",
                       layout->used_bytes, layout->size, layout->type);
    return walk->pattern ? xformat("waits for memory: it streams through %s", size.text)
                         : xstrdup("waits for memory");
}

void describe_memory(struct finding_draft *draft)
{
    const struct store *store = draft->store;
    struct type_layout *layout = &draft->finding->data;
    site_id site = blamed_site(draft, CAUSE_MEMORY);
    const struct ratio_amounts *misses = &draft->hotspot->counted[RATIO_CACHE_MISSES];
    if (misses->numerator.count)
        add_evidence(draft, BASIS_MEASURED, "It had %s cache misses",
                     number_count(misses->numerator.weight).text);
    hotspot_layout(store, draft->hotspot, layout);
    struct memory_walk walk = memory_walk_find(store, draft->hotspot, layout);
    if (walk.working_set)
        describe_working_set(draft, &walk);
    if (walk.pattern)
        describe_pattern(draft, &walk, site);
    if (layout->type)
        describe_layout(draft);
    conclude(draft, site, tell_verdict(draft, &walk), NULL);
}
