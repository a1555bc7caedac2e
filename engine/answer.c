/* Prints a result for the page to draw. */
#include "table/page/answer.h"
#include "engine.h"
#include "table/print/print.h"

void answer_write(json_t *answer)
{
    AUTO_FREE char *text = json_dumps(answer, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(answer);
    fputs(text, stdout);
    fflush(stdout);
}

struct error *result_print(const struct result *result, const struct print_options *options,
                           FILE *stream)
{
    (void)stream;
    answer_write(answer_of_result(result, options->limit > 0 ? (size_t)options->limit : SIZE_MAX));
    return NULL;
}

/* The page pages through the rows itself, so it takes them all. */
bool print_is_for_people(const struct print_options *options)
{
    (void)options;
    return false;
}

const char *print_format_name(size_t index)
{
    return index ? NULL : "json";
}
