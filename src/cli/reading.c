#include "cli/reading.h"

#include "analysis/critical/metric.h"
#include "analysis/parallel/balance.h"
#include "cli/only.h"
#include "store/profile/commands.h"

#define QUERY(member) offsetof(struct query_options, member)
#define IMPORT(member) offsetof(struct import_options, member)
#define PRINT(member) offsetof(struct print_options, member)

const struct option_group query_option_group = {
    "What to count",
    (const struct option_spec[]){
        {"metric", 'm', OPTION_TEXT, QUERY(metric), "METRIC",
         .help = "cpu (the default), wait, wall, critical, samples, calls or a recorded event; "
                 "after --heap, allocated, allocations, peak, live or resident"},
        {"focus", 0, OPTION_TEXT, QUERY(focus), "REGEX",
         .help = "Keep only the stacks that hold a matching function"},
        {"ignore", 0, OPTION_TEXT, QUERY(ignore), "REGEX",
         .help = "Drop the stacks that hold a matching function"},
        {"hide", 0, OPTION_TEXT, QUERY(hide), "REGEX",
         .help = "Charge matching functions to their callers"},
        {"no-inline", 0, OPTION_FLAG, QUERY(no_inline),
         .help = "Charge inlined functions to their callers"},
        {"thread", 0, OPTION_TEXT, QUERY(thread), "WHICH",
         .help = "Keep these threads: ids such as 12,20-24, or a name"},
        {"process", 0, OPTION_TEXT, QUERY(process), "WHICH",
         .help = "Keep these processes: ids or a name"},
        {"rank", 0, OPTION_TEXT, QUERY(rank), "WHICH",
         .help = "Keep these MPI ranks: numbers or a host"},
        {"run", 0, OPTION_TEXT, QUERY(run), "WHICH",
         .help = "Keep these runs: numbers from 1, or a label"},
        {"time", 0, OPTION_TEXT, QUERY(time), "FROM..TO",
         .help = "Keep this stretch, in seconds from the start: 1.5..3, 200ms.. or ..2"},
        {"frame", 0, OPTION_TEXT, QUERY(frame), "WHICH",
         .help = "Keep the time in these marked frames"},
        {"task", 0, OPTION_TEXT, QUERY(task), "NAME",
         .help = "Keep the time in these marked tasks"},
        {"slowest", 0, OPTION_REAL, QUERY(slowest), "PERCENT",
         .help = "Keep only the slowest of the frames or tasks", .minimum = 1e-6, .maximum = 100},
        {"sort", 0, OPTION_TEXT, QUERY(sort), "COLUMN",
         .help = "Order the rows by a column, such as total or name"},
        {"limit", 'n', OPTION_NUMBER, QUERY(limit), "N", .help = "Show at most N rows",
         .minimum = 1, .maximum = 1e15},
        {0},
    },
};

const struct option_group shape_option_group = {
    "What to show",
    (const struct option_spec[]){
        {"per-thread", 0, OPTION_FLAG, QUERY(per_thread),
         .help = "List the functions of each thread apart"},
        {"keep-recursion", 0, OPTION_FLAG, QUERY(keep_recursion),
         .help = "Show every round of a recursion in trees"},
        {"from", 0, OPTION_TEXT, QUERY(from), "FUNCTION",
         .help = "Start the views tree, callers and graph at this function"},
        {"search", 0, OPTION_TEXT, QUERY(search), "TEXT",
         .help = "Keep the rows whose names hold this text, in either case, or match it"},
        {"across", 0, OPTION_TEXT, QUERY(across), "WHAT",
         .help = "What the view balance sets against each other", .choice = balance_across_name},
        {"with-callees", 0, OPTION_FLAG, QUERY(with_callees),
         .help = "In the view balance, count what each function calls too"},
        {0},
    },
};

const struct option_group only_option_group = {
    "What to read",
    (const struct option_spec[]){
        {"only", 0, OPTION_LIST, 0, "OPTION=VALUE",
         .help = "Read only what a page made with that option holds, as in time=1..2"},
        {0},
    },
};

const struct option_group import_option_group = {
    "Where to find names",
    (const struct option_spec[]){
        {"symbols", 0, OPTION_PATH, IMPORT(symbols), "FOLDER",
         .help = "Look here for programs and debug files; ':' separates several"},
        {"sysroot", 0, OPTION_PATH, IMPORT(sysroot), "FOLDER",
         .help = "The root of the machine on which the profile was taken"},
        {"interpreter", 0, OPTION_FLAG, IMPORT(keeps_interpreter),
         .help = "Show an interpreter's own functions between those of its script"},
        {0},
    },
};

static const char *color_choice(size_t index)
{
    static const char *const choices[] = {"auto", "always", "never", NULL};
    return choices[index];
}

const struct option_group print_option_group = {
    "How to print",
    (const struct option_spec[]){
        {"format", 0, OPTION_TEXT, PRINT(format), "FORMAT", .help = "Write this format",
         .choice = print_format_name},
        {"report", 0, OPTION_PATH, PRINT(report), "FILE", .help = "Write the report to this file"},
        {"color", 0, OPTION_TEXT, PRINT(color), "WHEN", .help = "Use colours",
         .choice = color_choice},
        {"width", 0, OPTION_NUMBER, PRINT(width), "COLUMNS",
         .help = "Fit text to this width instead of the terminal's", .minimum = 20,
         .maximum = 100000},
        {0},
    },
};

struct error *reading_load(const struct reading_options *options, const char *const *paths,
                           struct profile *profile)
{
    struct import_options import = options->import;
    import.needs_no_times &= !options->only.count;
    TRY(profile_load(paths, &import, profile));
    return profile_keep_only(profile, &options->only);
}

struct error *reading_open(struct reading *reading, const struct reading_options *options,
                           char *const *paths)
{
    TRY(reading_load(options, (const char *const *)paths, &reading->profile));
    return query_open_any(&reading->query, &reading->profile, &options->query);
}

void reading_close(struct reading *reading)
{
    query_close(&reading->query);
    profile_free(&reading->profile);
}

struct error *reading_print(const struct query *query, const struct result *result,
                            const struct print_options *options)
{
    struct print_options print = options ? *options : (struct print_options){0};
    print.limit = query->options.limit ? query->options.limit : print.limit;
    if (print.report)
        TRY(profile_spare_file(query->profile, print.report));
    vector_for_each (column, &result->columns)
        if (!strcmp(column->key, "command") && store_holds_arguments(query->store))
            print.private_as = query->profile;
    return result_print(result, &print, stdout);
}
