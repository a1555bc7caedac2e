/* Writes a table of table/result.h as text, Markdown, JSON or CSV. */
#pragma once

#include "table/result.h"

struct profile;

struct print_options {
    const char *format; /* NULL: text */
    const char *report; /* a file to write instead of the stream */
    const char *color;  /* "always", "never", or NULL for a terminal without NO_COLOR */
    long width;         /* 0: the terminal's; in a pipe, names are left whole */
    long limit;         /* 0: all rows, or in text the result's own limit */
    const struct profile *private_as; /* a `report` is no more readable than this; or NULL */
};

/* `options` may be NULL. CSV's warnings go to standard error. */
MUST_USE struct error *result_print(const struct result *result,
                                    const struct print_options *options, FILE *stream);

/* The names of the formats, up to a NULL. */
const char *print_format_name(size_t index);
/* Whether the format is one that shows only the rows that matter. */
bool print_is_for_people(const struct print_options *options);
