/* A recording, through every view. Checksums would turn away nearly all mutations, so an input
 * that is not a whole file is read as the blocks of one unpacked chunk. */
#include "fuzz.h"
#include "report/views.h"
#include "store/file/blocks.h"
#include "store/file/reader.h"
#include "table/print/print.h"
#include "table/view.h"

static void show_views(const struct profile *profile, const char *metric)
{
    static FILE *nowhere;
    nowhere = nowhere ? nowhere : fopen("/dev/null", "we");
    AUTO(query_close) struct query query;
    AUTO_ERROR struct error *refusal =
        query_open(&query, profile, &(struct query_options){.metric = metric});
    for (const struct view *const *view = views; *view && !refusal; view++) {
        AUTO(result_free) struct result result = {0};
        AUTO_ERROR struct error *error = view_build((*view)->name, &query, &result);
        if (!error)
            error_free(result_print(&result, &(struct print_options){.width = 80}, nowhere));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct store *store = store_new();
    if (recording_recognise(data, size)) {
        error_free(recording_read(data, size, store));
    } else {
        AUTO(block_reader_free) struct block_reader reader = {.store = store, .allowance = 1 << 24};
        if (!blocks_read(&reader, cursor_over(data, size)))
            run_warn(store, 0, "The recording is damaged.");
    }
    AUTO(profile_free) struct profile profile = {0};
    AUTO_ERROR struct error *error = profile_adopt(&profile, store);
    if (!error)
        show_views(&profile, size % 2 ? METRIC_WALL : NULL);
    return 0;
}
