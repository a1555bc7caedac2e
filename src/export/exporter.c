#include "export/exporter.h"

#include "table/output.h"

#include <string.h>
#include <unistd.h>

#define ENTRY(name) extern const struct exporter exporter_##name;
#include "exporters.inc"
#undef ENTRY

const struct exporter *const exporters[] = {
#define ENTRY(name) &exporter_##name,
#include "exporters.inc"
    NULL,
};

const char *exporter_name(size_t index)
{
    return exporters[index] ? exporters[index]->name : NULL;
}

static bool has_samples(const struct query *query)
{
    struct amount amount;
    table_for_each (sample, sample, query->store)
        if (query_weigh(query, &query->metric, sample, &amount))
            return true;
    return false;
}

struct error *export_write(const char *format, const struct query *query, const char *path)
{
    const struct exporter *const *exporter = exporters;
    while (*exporter && strcmp((*exporter)->name, format) != 0)
        exporter++;
    if (!*exporter)
        return error_new("there is no export format '%s'", format);
    if ((*exporter)->needs_samples && !has_samples(query))
        return error_new("there are no samples of %s to export", query->metric.name);

    AUTO(output_close) struct output output = {0};
    TRY(output_open_from(&output, path, stdout, query->profile));
    if ((*exporter)->is_binary && isatty(fileno(output.stream)))
        return error_new("%s is a binary format: give -o FILE, or use a pipe", format);
    TRY((*exporter)->write(query, output.stream));
    return output_finish(&output);
}
