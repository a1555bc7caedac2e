#include "analysis/causes/machine/memory_walk.h"

#include "analysis/causes/evidence/checks.h"
#include "analysis/causes/layouts.h"
#include "analysis/causes/words/draft.h"
#include "emulate/overlay.h"

enum {
    SHORTEST_UNNAMED_ROW = 512,
    LONGEST_UNNAMED_RECORD = 4096,
};

static struct memory_walk find_pattern(const struct store *store, const struct hotspot *hotspot)
{
    struct memory_walk walk = {0};
    AUTO(map_free) struct map patterns = {0}, strides = {0};
    vector_for_each (item, &hotspot->probes) {
        const struct probe *probe = *item;
        if (probe_weight(probe) == 0 || !probe->pattern || probe->pattern >= PATTERN_COUNT)
            continue;
        map_insert(&patterns, probe->pattern)->value +=
            1 + (uint64_t)(100.0 * probe->memory_cycles / probe_cycles(probe));
    }
    walk.working_set = hotspot_working_set(store, hotspot, &walk.run);
    walk.pattern = (enum access_pattern)heaviest_key(&patterns);
    vector_for_each (probe, &hotspot->probes)
        if ((*probe)->pattern == walk.pattern && (*probe)->stride)
            map_insert(&strides, (*probe)->stride)->value++;
    walk.stride = (uint32_t)heaviest_key(&strides);
    walk.line_use =
        PROBE_MEAN(hotspot, used_bytes) / (LINE_SIZE * PROBE_MEAN(hotspot, fetched_lines));
    return walk;
}

/* A scan of records is always at the same place in them. An older recording does not say, and a
 * walk down one column of many may outlast the probes. */
static bool goes_by_columns(const struct hotspot *hotspot, const struct memory_walk *walk,
                            bool has_long_steps)
{
    size_t changing = 0, known = 0;
    vector_for_each (probe, &hotspot->probes) {
        known += (*probe)->has_remedies && (*probe)->stride;
        changing += (*probe)->has_remedies && (*probe)->stride && (*probe)->changes_column;
    }
    if (2 * changing > known)
        return walk->pattern <= PATTERN_STRIDED && walk->stride >= LINE_SIZE &&
               walk->line_use < 0.5;
    if (known && !changing && walk->stride < LONGEST_UNNAMED_RECORD / 2)
        return false;
    return has_long_steps &&
           (walk->array || walk->stride >= (known ? LONGEST_UNNAMED_RECORD : SHORTEST_UNNAMED_ROW));
}

struct memory_walk memory_walk_find(const struct store *store, const struct hotspot *hotspot,
                                    const struct type_layout *layout)
{
    struct memory_walk walk = find_pattern(store, hotspot);
    bool has_long_steps =
        walk.pattern == PATTERN_STRIDED ||
        (walk.pattern == PATTERN_STREAM && walk.stride >= LINE_SIZE && walk.line_use < 0.5);
    walk.array = has_long_steps ? hotspot_array(store, hotspot) : NULL;
    bool is_by_record =
        layout->size && walk.stride % layout->size == 0 && walk.stride <= 8 * layout->size;
    walk.is_against_order = !is_by_record && goes_by_columns(hotspot, &walk, has_long_steps);
    /* An unrolled loop shows several records to a step. */
    if (walk.pattern == PATTERN_STREAM && is_by_record)
        walk.stride = layout->size;
    return walk;
}

bool layout_is_wasteful(const struct type_layout *layout)
{
    AUTO_FREE char *used = layout_list_fields(layout, FIELD_USED);
    return used && layout->used_bytes <= WASTEFUL * layout->size;
}
