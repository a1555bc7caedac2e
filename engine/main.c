#include "analysis/critical/metric.h"
#include "cli/command.h"
#include "cli/only.h"
#include "engine.h"
#include "import/load.h"
#include "query/memo.h"
#include "store/packed/packed.h"

#include <string.h>

#ifdef __wasm__
#define EXPORT(name) __attribute__((export_name(name)))
#else
#define EXPORT(name)
#endif

#define ENTRY(name) extern const struct command command_##name;
#include "engine_commands.inc"
#undef ENTRY

struct page_contents page_contents;

static void unpack_profile(struct cursor *texts, struct cursor *numbers, struct profile *profile)
{
    for (uint64_t paths = cursor_uleb(texts); paths; paths--)
        vector_push(&profile->paths, xstrdup(cursor_text(texts)));
    if (!profile->paths.count)
        return;
    store_unpack(texts, numbers, profile->store = store_new());
    /* --metric critical may need this stack, which must not come after arrays by id are made. */
    critical_unsampled_stack(profile->store);
    memo_enable(profile->store);
}

/* How many rows the tables had that --metric critical adds to. */
struct loaded_rows {
    row_id samples, measures, metrics, warnings;
};

static struct loaded_rows loaded, loaded_base;

static struct loaded_rows count_rows(const struct store *store)
{
    return store ? (struct loaded_rows){sample_end(store), measure_end(store), metric_end(store),
                                        warning_end(store)}
                 : (struct loaded_rows){0};
}

static void cut_table(struct store *store, const struct schema *schema, row_id end)
{
    store->tables[schema->index].end = end;
    store->tables[schema->index].index_size = 0;
}

/* Any other question must find the store as a fresh command would. */
static void drop_critical(struct store *store, struct loaded_rows rows)
{
    if (!store)
        return;
    cut_table(store, &sample_schema, rows.samples);
    cut_table(store, &measure_schema, rows.measures);
    cut_table(store, &metric_schema, rows.metrics);
    cut_table(store, &warning_schema, rows.warnings);
}

static bool asks_for_critical(char *const *words)
{
    for (; words[0] && words[1]; words++)
        if (!strcmp(words[0], "--metric") && !strcmp(words[1], METRIC_CRITICAL))
            return true;
    return false;
}

/* Room for the argument of one of the two calls below, which frees it. */
EXPORT("allocate") void *engine_allocate(size_t size)
{
    return xmalloc(size);
}

EXPORT("load") void engine_load(void *bytes, size_t size)
{
    struct cursor numbers = cursor_over(bytes, size);
    struct cursor texts = cursor_slice(&numbers, cursor_uleb(&numbers));
    unpack_profile(&texts, &numbers, &page_contents.profile);
    unpack_profile(&texts, &numbers, &page_contents.base);
    store_unpack(&texts, &numbers, page_contents.extras = store_new());
    precomputed_index();
    loaded = count_rows(page_contents.profile.store);
    loaded_base = count_rows(page_contents.base.store);
    free(bytes);
}

static int run_command(const struct command *command, char **arguments)
{
    AUTO_FREE void *settings = xcalloc(1, command->settings_size);
    AUTO(vector_free) struct words operands = {0};
    struct error *error = options_parse(command->options, arguments, false, settings, &operands);
    int status = error ? error_report(error, STATUS_BAD_INPUT)
                       : command_call(command, settings, (char **)operands.items);
    options_free(command->options, settings);
    return status;
}

/* Runs the words that follow "dwell", each of which ends in a NUL. Returns the exit status. */
EXPORT("ask") int engine_ask(char *bytes, size_t size)
{
    static const struct command *const known[] = {
#define ENTRY(name) &command_##name,
#include "engine_commands.inc"
    };
    AUTO_FREE char *line = bytes;
    AUTO(vector_free) struct VECTOR(char *) words = {0};
    for (char *word = line; word < line + size; word += strlen(word) + 1)
        vector_push(&words, word);
    vector_push(&words, NULL);
    if (!asks_for_critical(words.items)) {
        drop_critical(page_contents.profile.store, loaded);
        drop_critical(page_contents.base.store, loaded_base);
    }
    for (size_t i = 0; i < LENGTH(known); i++)
        if (strcmp(known[i]->name, line) == 0)
            return run_command(known[i], words.items + 1);
    return error_report(error_new("the page cannot run '%s'", line), STATUS_BAD_INPUT);
}

/* A command's files are the page's profile or its base, which outlive the command. */
struct error *profile_load(const char *const *paths, const struct import_options *options,
                           struct profile *profile)
{
    (void)options;
    const struct profile *base = &page_contents.base;
    bool is_base = base->store && *paths && !paths[1] && !strcmp(*paths, base->paths.items[0]);
    *profile = is_base ? *base : page_contents.profile;
    return NULL;
}

/* The page's profile is that part already. */
struct error *profile_keep_only(struct profile *profile, const struct words *only)
{
    (void)profile, (void)only;
    return NULL;
}

/* The linker puts this in the place of profile_free(). */
void profile_hand_back(struct profile *profile) __asm__("__wrap_profile_free");
void profile_hand_back(struct profile *profile)
{
    *profile = (struct profile){0};
}
