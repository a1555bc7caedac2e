/* Takes an input through one importer, the naming of its addresses, and the table of functions. */
#pragma once

#include "fuzz.h"
#include "import/importer.h"
#include "process/naming/renaming.h"
#include "report/views.h"
#include "table/view.h"

static inline int fuzz_importer(const struct importer *importer, const uint8_t *data, size_t size,
                                const char *program)
{
    struct import_input input = {"-", data, size, &(struct import_options){.program = program}};
    if (!size || !importer->recognise(&input))
        return 0;
    AUTO(auto_store) struct store *store = store_new();
    AUTO(profile_free) struct profile profile = {0};
    AUTO(query_close) struct query query = {0};
    AUTO(result_free) struct result result = {0};
    struct error *error = importer->read(&input, store);
    error = error ? error : rename_locations(store, NULL);
    error = error ? error : profile_adopt(&profile, TAKE(store));
    error = error ? error : query_open(&query, &profile, NULL);
    error_free(error ? error : view_build("functions", &query, &result));
    return 0;
}

#define FUZZ_IMPORTER(name)                                                                        \
    extern const struct importer importer_##name;                                                  \
    int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)                                   \
    {                                                                                              \
        return fuzz_importer(&importer_##name, data, size, NULL);                                  \
    }
