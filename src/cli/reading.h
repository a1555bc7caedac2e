/* What the commands that read profiles or print tables share. With
 *
 *     struct settings { struct reading_options reading; struct print_options print; };
 *
 * a command's options are READING_OPTIONS(struct settings, reading) and
 * {&print_option_group, offsetof(struct settings, print)}. */
#pragma once

#include "cli/option.h"
#include "import/load.h"
#include "query/query.h"
#include "table/print/print.h"

struct reading_options {
    struct query_options query;
    struct import_options import;
    struct words only; /* see cli/only.h */
};

/* For struct query_options, struct import_options and struct print_options. */
extern const struct option_group query_option_group, import_option_group, print_option_group;
/* For struct words. */
extern const struct option_group only_option_group;
/* Those of struct query_options that shape a view. */
extern const struct option_group shape_option_group;

#define READING_OPTIONS(settings, member)                                                          \
    {&query_option_group, offsetof(settings, member.query)},                                       \
        {&only_option_group, offsetof(settings, member.only)},                                     \
    {                                                                                              \
        &import_option_group, offsetof(settings, member.import)                                    \
    }

struct reading {
    struct profile profile;
    struct query query;
};

/* Loads the files as one profile. It needs profile_free() even after a failure. */
MUST_USE struct error *reading_load(const struct reading_options *options, const char *const *paths,
                                    struct profile *profile);
/* The same, and opens the query on it. Use AUTO(reading_close). */
MUST_USE struct error *reading_open(struct reading *reading, const struct reading_options *options,
                                    char *const *paths);
void reading_close(struct reading *reading);

/* Prints to standard output, or to --report, with the query's --limit. */
MUST_USE struct error *reading_print(const struct query *query, const struct result *result,
                                     const struct print_options *options);
