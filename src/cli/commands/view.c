#include "analysis/code/listing/annotation.h"
#include "analysis/critical/metric.h"
#include "cli/command.h"
#include "cli/only.h"
#include "cli/reading.h"
#include "page/answers.h"
#include "page/page.h"
#include "page/part/part.h"
#include "query/numbers.h"
#include "store/profile/commands.h"
#include "store/tables/code/source_text.h"
#include "store/tables/property.h"
#include "table/output.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#define DEFAULT_PAGE "profile.html"

struct viewer_settings {
    const char *output, *base;
    struct words source_maps;
    bool no_open, no_source;
    struct reading_options reading;
};

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"output", 'o', OPTION_PATH, offsetof(struct viewer_settings, output), "FILE",
         .help = "Write this file instead of " DEFAULT_PAGE "; - is standard output"},
        {"base", 0, OPTION_PATH, offsetof(struct viewer_settings, base), "FILE",
         .help = "Compare with this earlier profile"},
        {"no-open", 0, OPTION_FLAG, offsetof(struct viewer_settings, no_open),
         .help = "Do not open the page in a browser"},
        {"no-source", 0, OPTION_FLAG, offsetof(struct viewer_settings, no_source),
         .help = "Leave source text and the arguments of programs out of the page"},
        {"source-map", 0, OPTION_LIST, offsetof(struct viewer_settings, source_maps), "OLD=NEW",
         .help = "Read source that was under OLD from NEW; a plain folder allows reading there"},
        {0},
    },
};

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

/* The browser outlives dwell, so it gets a session of its own and none of dwell's streams. */
static void open_in_browser(const char *path)
{
    AUTO_FREE char *whole_path = realpath(path, NULL);
    if (!whole_path || !(is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")))
        return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    char *words[] = {"xdg-open", whole_path, NULL};
    int failure = posix_spawnp(NULL, words[0], &actions, &attributes, words, environ);
    if (failure)
        fprintf(stderr, "dwell: open it in any browser (xdg-open: %s)\n", strerror(failure));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
}

/* Leaves in the profile only what the options select. `request` is NULL for the base. */
static struct error *keep_selected(struct profile *profile, const struct viewer_settings *settings,
                                   struct page_request *request)
{
    AUTO(auto_store) struct store *whole = NULL;
    AUTO(query_close) struct query query = {0};
    struct query_options options = settings->reading.query;
    options.metric = options.sort = NULL;
    options.limit = 0;
    options.all_rows = true;
    TRY(query_open(&query, profile, &options));
    if (settings->no_source) {
        store_withhold_arguments(profile->store);
        label_processes(profile->store);
    }
    if (!part_is_selected(&query))
        return NULL;
    if (request)
        request->answers = answers_of_whole(&query);
    whole = profile->store;
    AUTO(left_out_free) struct left_out of_base = {0};
    profile->store = part_copy(&query, request ? &request->left_out : &of_base);
    if (request)
        answers_fit_to_part(request->answers, whole, profile->store);
    return NULL;
}

/* Without working the critical path out, which would add its samples to the page. */
static struct error *check_metric(const struct profile *profile, const char *metric)
{
    struct query_options options = {.metric = metric};
    options.metric = options_want_critical(&options) ? METRIC_WALL : metric;
    AUTO(query_close) struct query query = {0};
    return query_open(&query, profile, &options);
}

static struct error *open_base(struct profile *base, const struct viewer_settings *settings,
                               const struct query *query)
{
    TRY(profile_load((const char *[]){settings->base, NULL}, &settings->reading.import, base));
    TRY(check_metric(base, settings->reading.query.metric ?: query->metric.name));
    return keep_selected(base, settings, NULL);
}

static void request_free(struct page_request *request)
{
    strings_free(&request->only);
    json_decref(request->answers);
    left_out_free(&request->left_out);
}

/* Whether any run was recorded with --no-source. That shows also in files known without their text.
 */
static bool withholds_source(const struct store *store)
{
    table_for_each (property, property, store)
        if (!strcmp(text_at(store, property->name), PROPERTY_NO_SOURCE))
            return true;
    return source_file_end(store) > 1 && source_text_end(store) == 1;
}

static struct error *view(void *parsed, char **paths)
{
    const struct viewer_settings *settings = parsed;
    const char *path = settings->output ? settings->output : DEFAULT_PAGE;
    AUTO(reading_close) struct reading reading = {0}, base = {0};
    struct source_search search = {.maps = settings->source_maps.items,
                                   .map_count = settings->source_maps.count};
    AUTO(request_free)
    struct page_request request = {
        .query = &reading.query,
        .operands = paths,
        .options = &settings->reading.query,
        .import = &settings->reading.import,
        .search = &search,
        .no_source = settings->no_source,
    };
    AUTO_FREE char *engine = NULL;
    TRY(page_find_engine(&engine));
    TRY(profile_load((const char *const *)paths, &settings->reading.import, &reading.profile));
    TRY(check_metric(&reading.profile, settings->reading.query.metric));
    search.recorded_only = !settings->source_maps.count && withholds_source(reading.profile.store);
    TRY(keep_selected(&reading.profile, settings, &request));
    TRY(query_open(&reading.query, &reading.profile, NULL));
    only_words_of(&settings->reading.query, &request.only);
    if (settings->base) {
        TRY(error_wrap(open_base(&base.profile, settings, &reading.query), "--base"));
        request.base = &base.profile;
    }

    AUTO(output_close) struct output output = {0};
    AUTO(buffer_free) struct buffer page = {0};
    AUTO(vector_free) struct strings sources = {0};
    vector_for_each (source, &reading.profile.paths)
        vector_push(&sources, *source);
    vector_for_each (source, &base.profile.paths)
        vector_push(&sources, *source);
    bool base_has_arguments = settings->base && store_holds_arguments(base.profile.store);
    struct profile both = {base_has_arguments ? base.profile.store : reading.profile.store,
                           .paths = sources};
    TRY(output_open_from(&output, path, stdout, &both));
    TRY(page_build(&request, engine, &page));
    fwrite(page.data, 1, page.size, output.stream);
    TRY(output_finish(&output));
    if (strcmp(path, "-") == 0)
        return NULL;
    fprintf(stderr, "dwell: wrote %s (%s)\n", path,
            number_amount((double)page.size, UNIT_BYTES).text);
    if (!settings->no_open)
        open_in_browser(path);
    return NULL;
}

const struct command command_view = {
    .name = "view",
    .topic = TOPIC_READ,
    .summary = "Explore a profile in a browser",
    .usage = "[-o FILE.html] [--base FILE] [OPTION...] [FILE...]",
    .description =
        "Writes one HTML file that needs no server or network, and opens it where there is a "
        "display. The file holds the source of the hot functions, unless --no-source is given here "
        "or was given to the recording.\n"
        "\n"
        "With options that select, such as --time or --process, the file holds only that part. "
        "With --base, or on the recordings of a sweep, it also shows what changed.\n"
        "\n"
        "  dwell view\n"
        "  dwell view -o change.html --base old.dwell new.dwell",
    .options = {{&own_options, 0},
                {&query_option_group, offsetof(struct viewer_settings, reading.query)},
                {&import_option_group, offsetof(struct viewer_settings, reading.import)}},
    .settings_size = sizeof(struct viewer_settings),
    .perform = view,
};
