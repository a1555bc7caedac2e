/* reader VIEW FILE... prints a view as JSON. It is linked without the recording side, and it always
 * loads the whole recording, whatever the view says that it needs. */
#include "import/load.h"
#include "report/views.h"
#include "table/print/print.h"

static struct error *print_view(const char *view, const char *const *paths)
{
    AUTO(profile_free) struct profile profile = {0};
    TRY(profile_load(paths, NULL, &profile));
    AUTO(query_close) struct query query = {0};
    TRY(query_open(&query, &profile, &(struct query_options){.all_rows = true}));
    AUTO(result_free) struct result result = {0};
    TRY(view_build(view, &query, &result));
    return result_print(&result, &(struct print_options){.format = "json"}, stdout);
}

int main(int argc, char **argv)
{
    struct error *error = argc < 3 ? error_new("usage: reader VIEW FILE...")
                                   : print_view(argv[1], (const char *const *)argv + 2);
    return error ? error_report(error, 2) : 0;
}
