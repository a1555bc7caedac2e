#include "analysis/causes/layouts.h"
#include "analysis/causes/words/draft.h"
#include "base/buffer.h"
#include "emulate/overlay.h"
#include "store/tables/property.h"

#include <math.h>

/* A layout is to blame when at most this share of its bytes is computed with. */
#define WASTEFUL 0.6

struct memory_walk {
    enum access_pattern pattern;
    uint32_t stride;
    uint64_t working_set;
    run_id run;
    double line_use; /* NAN: not known */
};

/* In the powers of two in which caches are sized. */
static struct number_text binary_size(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1000; unit++)
        size /= 1024;
    struct number_text number;
    snprintf(number.text, sizeof number.text, "%.*g %s", size < 10 ? 2 : 3,
             size < 10 ? size : round(size), units[unit]);
    return number;
}

static struct memory_walk find_walk(const struct finding_draft *draft)
{
    struct memory_walk walk = {0};
    AUTO(map_free) struct map patterns = {0}, strides = {0};
    uint64_t latest = 0;
    vector_for_each (item, &draft->hotspot->probes) {
        const struct probe *probe = *item;
        if (probe_weight(probe) == 0 || !probe->pattern || probe->pattern >= PATTERN_COUNT)
            continue;
        map_insert(&patterns, probe->pattern)->value +=
            1 + (uint64_t)(100.0 * probe->memory_cycles / probe_cycles(probe));
        if (probe->time_ns >= latest) {
            latest = probe->time_ns;
            walk.working_set = probe->working_set;
            walk.run = thread_run(draft->store, probe->thread);
        }
    }
    walk.pattern = (enum access_pattern)heaviest_key(&patterns);
    vector_for_each (probe, &draft->hotspot->probes)
        if ((*probe)->pattern == walk.pattern && (*probe)->stride)
            map_insert(&strides, (*probe)->stride)->value++;
    walk.stride = (uint32_t)heaviest_key(&strides);
    walk.line_use = PROBE_MEAN(draft->hotspot, used_bytes) /
                    (LINE_SIZE * PROBE_MEAN(draft->hotspot, fetched_lines));
    return walk;
}

static void describe_working_set(struct finding_draft *draft, const struct memory_walk *walk)
{
    const struct store *store = draft->store;
    AUTO(buffer_free) struct buffer caches = {0};
    uint64_t largest = 0;
    for (unsigned level = 1; level <= CACHE_LEVELS; level++) {
        AUTO_FREE char *name = xformat(PROPERTY_CACHE, level);
        table_for_each (property, property, store)
            if (property->run == walk->run && property->number &&
                !strcmp(text_at(store, property->name), name)) {
                buffer_printf(&caches, "%s%s in L%u", caches.size ? ", " : "; the caches hold ",
                              binary_size(property->number).text, level);
                largest = GREATER(largest, property->number);
            }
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
    static const char *const uses[] = {"never touched", "only copied", "loaded into vectors",
                                       "computed with"};
    const struct type_layout *layout = &draft->finding->data;
    AUTO(buffer_free) struct buffer fields = {0};
    for (int use = FIELD_USED; use >= FIELD_UNTOUCHED; use--) {
        AUTO_FREE char *list = layout_list_fields(layout, (enum field_use)use);
        if (list)
            buffer_printf(&fields, "%s%s: %s", fields.size ? "; " : "", uses[use], list);
    }
    if (fields.size)
        add_evidence(draft, BASIS_SIMULATED, "%s is %u bytes, of which %u are used. Fields %s",
                     layout->type, layout->size, layout->used_bytes, buffer_text(&fields));
    else
        add_evidence(draft, BASIS_SIMULATED, "It walks %s, which is %u bytes", layout->type,
                     layout->size);
}

static bool conclude_layout(struct finding_draft *draft, site_id site)
{
    struct finding *finding = draft->finding;
    const struct type_layout *layout = &finding->data;
    AUTO_FREE char *used = layout_list_fields(layout, FIELD_USED);
    if (!used || layout->used_bytes > WASTEFUL * layout->size)
        return false;
    conclude(draft, site,
             xformat("waits for memory: it uses %u of the %u bytes of each %s", layout->used_bytes,
                     layout->size, layout->type),
             xformat("Keep %s in an array apart from the rest of %s%s.", used, layout->type,
                     layout->copied_bytes > layout->used_bytes
                         ? ", and move only that, with an index to the rest"
                         : ""));
    return true;
}

static void conclude_order(struct finding_draft *draft, const struct memory_walk *walk,
                           const struct data_layout *array, site_id site)
{
    const char *name = array ? text_at(draft->store, array->array) : "an array";
    struct number_text stride = number_count(walk->stride);
    if (array)
        add_evidence(draft, BASIS_SIMULATED, "The array %s is walked against its order in memory",
                     name);
    conclude(draft, site,
             xformat("waits for memory: it walks %s against its order, with a stride of %s bytes",
                     name, stride.text),
             xformat("Swap the loops, so that the inner one runs over the %s index of %s; where "
                     "another array needs this order, work in blocks.",
                     !array              ? "adjacent"
                     : array->is_fortran ? "first"
                                         : "last",
                     array ? name : "the array"));
}

static void conclude_pattern(struct finding_draft *draft, const struct memory_walk *walk,
                             site_id site)
{
    struct number_text size = binary_size(walk->working_set);
    if (walk->pattern == PATTERN_DEPENDENT)
        conclude(draft, site,
                 xformat("waits for memory: it follows dependent loads through %s", size.text),
                 xstrdup("Lay the nodes out in the order in which they are visited, use a flatter "
                         "structure, or interleave several walks so that their misses overlap."));
    else if (walk->pattern == PATTERN_SCATTERED)
        conclude(draft, site,
                 xformat("waits for memory: its accesses are scattered over %s", size.text),
                 xstrdup("Make the data smaller, sort or batch the accesses by address, or "
                         "prefetch some steps ahead."));
    else if (walk->pattern)
        conclude(draft, site, xformat("waits for memory: it streams through %s", size.text),
                 xstrdup("Make fewer passes: fuse loops, or work in blocks that fit a cache."));
    else
        conclude(draft, site, xstrdup("waits for memory"),
                 xstrdup("Find the loads that miss with 'dwell annotate --metric cache-misses'."));
}

void describe_memory(struct finding_draft *draft)
{
    const struct store *store = draft->store;
    struct type_layout *layout = &draft->finding->data;
    struct memory_walk walk = find_walk(draft);
    site_id site = blamed_site(draft, CAUSE_MEMORY);
    const struct ratio_amounts *misses = &draft->hotspot->counted[RATIO_CACHE_MISSES];
    if (misses->numerator.count)
        add_evidence(draft, BASIS_MEASURED, "It had %s cache misses",
                     number_count(misses->numerator.weight).text);
    hotspot_layout(store, draft->hotspot, layout);
    bool has_long_steps =
        walk.pattern == PATTERN_STRIDED ||
        (walk.pattern == PATTERN_STREAM && walk.stride >= 2 * LINE_SIZE && walk.line_use < 0.25);
    const struct data_layout *array = has_long_steps ? hotspot_array(store, draft->hotspot) : NULL;
    bool is_by_record =
        layout->size && walk.stride % layout->size == 0 && walk.stride <= 8 * layout->size;
    /* An unrolled loop shows several records to a step. */
    if (walk.pattern == PATTERN_STREAM && is_by_record)
        walk.stride = layout->size;
    if (walk.pattern) {
        describe_working_set(draft, &walk);
        describe_pattern(draft, &walk, site);
    }
    if (layout->type)
        describe_layout(draft);
    if (!is_by_record && (array || walk.pattern == PATTERN_STRIDED))
        conclude_order(draft, &walk, array, site);
    else if (walk.pattern > PATTERN_STRIDED || !conclude_layout(draft, site))
        conclude_pattern(draft, &walk, site);
}
