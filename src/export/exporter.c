#include "export/exporter.h"

#include "base/file.h"
#include "format/output_file.h"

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

static struct error *write_stream(const struct exporter *exporter, const struct query *query,
                                  FILE *stream, const char *name)
{
    if (exporter->is_binary && isatty(fileno(stream)))
        return error_new("%s is a binary format: give -o FILE, or use a pipe", exporter->name);
    TRY(exporter->write(query, stream));
    return fflush(stream) || ferror(stream) ? error_errno("cannot write %s", name) : NULL;
}

static struct error *write_file(const struct exporter *exporter, const struct query *query,
                                const char *path)
{
    struct output_file file;
    TRY(output_file_create(&file, path));
    AUTO_FCLOSE FILE *stream = fdopen(dup(file.descriptor), "w");
    struct error *error =
        stream ? write_stream(exporter, query, stream, path) : error_errno("cannot write %s", path);
    if (!error)
        error = output_file_publish(&file, false);
    output_file_close(&file);
    return error;
}

struct error *export_write(const char *format, const struct query *query, const char *path)
{
    const struct exporter *const *exporter = exporters;
    while (*exporter && strcmp((*exporter)->name, format) != 0)
        exporter++;
    if (!*exporter)
        return error_new("there is no export format '%s'", format);

    if (!path || strcmp(path, "-") == 0 || file_is_same(path, "/dev/stdout"))
        return write_stream(*exporter, query, stdout, "to standard output");
    TRY(profile_spare_file(query->profile, path));
    return write_file(*exporter, query, path);
}
