#include "analysis/costs/ratio_columns.h"

#include <math.h>

static const struct {
    const char *shown, *mark;
} keys[RATIO_COUNT] = {
    [RATIO_CPI] = {"_cpi", "cpi_mark"},
    [RATIO_CACHE_MISSES] = {"_cache_miss", "cache_miss_mark"},
    [RATIO_BRANCH_MISSES] = {"_branch_miss", "branch_miss_mark"},
    [RATIO_DATA_WAIT] = {"_data_wait", "data_wait_mark"},
};

void ratio_columns(struct result *result, const struct ratios *ratios)
{
    bool any = false;
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        if (!ratios->has[kind])
            continue;
        const struct column columns[] = {
            {.key = ratio_definitions[kind].key, .type = COLUMN_REAL},
            {.key = keys[kind].mark, .type = COLUMN_TEXT},
            {.key = keys[kind].shown,
             .title = ratio_definitions[kind].title,
             .type = COLUMN_TEXT,
             .optional = kind != RATIO_CPI},
        };
        result_columns(result, columns, LENGTH(columns));
        any = true;
    }
    if (any)
        result_note(result, "! marks a suspicious ratio, and ? one from fewer than %d samples.",
                    RATIO_THIN_SAMPLES);
}

struct number_text ratio_text(enum ratio_kind kind, struct ratio ratio)
{
    struct number_text text = {{0}};
    const char *mark = ratio.thin ? "?" : ratio.suspicious ? "!" : "";
    if (isnan(ratio.value))
        return text;
    if (ratio_definitions[kind].is_percent)
        snprintf(text.text, sizeof text.text, "%5.1f%%%s", ratio.value, mark);
    else
        snprintf(text.text, sizeof text.text, "%5.2f%s", ratio.value, mark);
    return text;
}

void ratio_cells(struct result *result, const struct ratios *ratios, uint64_t key, bool inclusive)
{
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        struct ratio ratio = ratios_at(ratios, kind, key, inclusive);
        if (isnan(ratio.value))
            continue;
        result_number(result, ratio_definitions[kind].key, ratio.value);
        result_text(result, keys[kind].mark,
                    ratio.thin         ? "thin"
                    : ratio.suspicious ? "suspicious"
                                       : NULL);
        result_text(result, keys[kind].shown, ratio_text(kind, ratio).text);
        if (ratio.suspicious)
            vector_last(&result->rows)->tone = TONE_BAD;
    }
}
