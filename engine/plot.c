/* The command that only the page has: plot NAME [OPTION...] [FILE...]. See table/page/plot.h. */
#include "table/page/plot.h"
#include "analysis/critical/metric.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "engine.h"

#define ENTRY(name) extern const struct plot page_##name;
#include "plots.inc"
#undef ENTRY

struct plot_settings {
    struct plot_request request;
    const char *base_run, *new_run;
    bool has_base;
    struct reading_options reading;
};

#define SETTING(member) offsetof(struct plot_settings, member)

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"name", .type = OPTION_TEXT, SETTING(request.name)},
        {"path", .type = OPTION_TEXT, SETTING(request.path)},
        {"bins", .type = OPTION_NUMBER, SETTING(request.bins), .minimum = 1, .maximum = 10000},
        {"lanes", .type = OPTION_NUMBER, SETTING(request.lanes), .minimum = 1, .maximum = 10000},
        {"upward", .type = OPTION_FLAG, SETTING(request.upward)},
        {"by-base", .type = OPTION_FLAG, SETTING(request.by_base)},
        {"with-base", .type = OPTION_FLAG, SETTING(has_base)},
        {"base-run", .type = OPTION_TEXT, SETTING(base_run)},
        {"new-run", .type = OPTION_TEXT, SETTING(new_run)},
        {0},
    },
};

static struct error *draw(struct plot_settings *settings, const struct plot *plot)
{
    AUTO(query_close) struct query query = {0}, base = {0};
    struct query_options options = settings->reading.query;
    if (settings->has_base || settings->base_run) {
        options.run = settings->base_run ? settings->base_run : options.run;
        TRY(query_open_any(&base, settings->has_base ? &page_contents.base : &page_contents.profile,
                           &options));
        settings->request.base = &base;
        options.metric = base.metric.name;
        options.run = settings->new_run ? settings->new_run : options.run;
    }
    TRY(query_open_any(&query, &page_contents.profile, &options));
    settings->request.query = &query;
    json_t *answer = json_object();
    struct error *error = plot->build(&settings->request, answer);
    answer_write(answer);
    return error;
}

static int run(void *settings, char **operands)
{
    static const struct plot *const plots[] = {
#define ENTRY(name) &page_##name,
#include "plots.inc"
    };
    size_t at = 0;
    while (at < LENGTH(plots) && strcmp(plots[at]->name, operands[0]) != 0)
        at++;
    struct error *error = at < LENGTH(plots) ? draw(settings, plots[at])
                                             : error_new("there is no plot '%s'", operands[0]);
    return error ? error_report(error, STATUS_BAD_INPUT) : 0;
}

const struct command command_plot = {
    .name = "plot",
    .options = {{&own_options, 0},
                {&shape_option_group, SETTING(reading.query)},
                READING_OPTIONS(struct plot_settings, reading)},
    .settings_size = sizeof(struct plot_settings),
    .run = run,
};
