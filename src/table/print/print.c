#include "table/print/print.h"

#include "table/output.h"
#include "table/print/printers.h"

#include <string.h>

static const struct {
    const char *name;
    void (*print)(const struct result *result, const struct print_options *options, FILE *stream);
} formats[] = {
    {"text", print_text},
    {"json", print_json},
    {"csv", print_csv},
    {"markdown", print_markdown},
};

const char *print_format_name(size_t index)
{
    return index < LENGTH(formats) ? formats[index].name : NULL;
}

bool print_is_for_people(const struct print_options *options)
{
    const char *format = options ? options->format : NULL;
    return !format || strcmp(format, "text") == 0 || strcmp(format, "markdown") == 0;
}

void warnings_gather(const struct result *result, struct strings *warnings)
{
    vector_for_each (warning, &result->warnings) {
        bool said = false;
        vector_for_each (earlier, warnings)
            said |= strcmp(*earlier, *warning) == 0;
        if (!said)
            vector_push(warnings, xstrdup(*warning));
    }
    vector_for_each (section, &result->sections)
        warnings_gather(*section, warnings);
}

struct error *result_print(const struct result *result, const struct print_options *options,
                           FILE *stream)
{
    static const struct print_options defaults;
    options = options ? options : &defaults;
    size_t format = 0;
    while (options->format && strcmp(formats[format].name, options->format) != 0)
        if (++format == LENGTH(formats))
            return error_new("there is no format '%s'", options->format);

    AUTO(output_close) struct output output = {0};
    TRY(options->private_as
            ? output_open_from(&output, options->report, stream, options->private_as)
            : output_open(&output, options->report, stream));
    formats[format].print(result, options, output.stream);
    return output_finish(&output);
}
