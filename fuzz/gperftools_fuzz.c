/* A gperftools profile, through its importer and pprof's table. */
#include "cli/pprof/text.h"
#include "fuzz.h"
#include "import/importer.h"

extern const struct importer importer_gperftools;

static void print(const struct profile *profile, enum pprof_grain grain)
{
    AUTO(query_close) struct query query = {0};
    AUTO_ERROR struct error *error = query_open(&query, profile, NULL);
    FILE *nowhere = fopen("/dev/null", "we");
    if (!error)
        pprof_print_text(&query, &(struct pprof_text_options){grain, .first_base = UINT32_MAX},
                         nowhere);
    fclose(nowhere);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct import_input input = {"input", data, size, &(struct import_options){0}};
    if (!size || !importer_gperftools.recognise(&input))
        return 0;
    AUTO(auto_store) struct store *store = store_new();
    AUTO(profile_free) struct profile profile = {0};
    AUTO_ERROR struct error *error = import_into(&input, store);
    if (!error)
        error = profile_adopt(&profile, TAKE(store));
    if (!error)
        print(&profile, size % (GRAIN_ADDRESSES + 1));
    return 0;
}
