/* A recording, through every view and verdict. Checksums would turn away nearly all mutations, so
 * an input that is not a whole file is read as the blocks of one unpacked chunk. */
#include "analysis/causes/explanation.h"
#include "analysis/critical/metric.h"
#include "analysis/whatif/whatif.h"
#include "fuzz.h"
#include "query/heap/metrics.h"
#include "report/summary.h"
#include "report/views.h"
#include "store/file/blocks.h"
#include "store/file/reader.h"
#include "store/tables/resident/resident_part.h"
#include "table/print/print.h"
#include "table/view.h"

static void show(struct error *error, struct result *result)
{
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
    error_free(error ? error : result_print(result, &(struct print_options){.width = 80}, nowhere));
    result_free(result);
    *result = (struct result){0};
}

static void show_views(const struct profile *profile, const char *metric)
{
    AUTO(query_close) struct query query = {0};
    AUTO_ERROR struct error *refusal =
        query_open_any(&query, profile, &(struct query_options){.metric = metric});
    if (refusal)
        return;
    struct result result = {0};
    for (const struct view *const *view = views; *view; view++)
        show(view_build((*view)->name, &query, &result), &result);
    show(explanation_result(&query, &(struct remarks){0}, &result), &result);
    show(whatif_result(&query, "a", 50, &result), &result);
    summary_build(&query, &result);
    show(NULL, &result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const metrics[] = {NULL, METRIC_WALL, METRIC_CRITICAL, METRIC_PEAK,
                                          METRIC_RESIDENT};
    struct store *store = store_new();
    if (recording_recognise(data, size)) {
        error_free(recording_read(data, size, store));
    } else {
        AUTO(block_reader_free) struct block_reader reader = {.store = store, .allowance = 1 << 24};
        const struct cursor chunk = cursor_over(data, size);
        if (!blocks_read(&reader, &chunk, 1))
            run_warn(store, 0, "The recording is damaged.");
    }
    AUTO(profile_free) struct profile profile = {0};
    AUTO_ERROR struct error *error = profile_adopt(&profile, store);
    if (!error)
        show_views(&profile, metrics[size % LENGTH(metrics)]);
    return 0;
}
