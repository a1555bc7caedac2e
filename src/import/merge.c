#include "import/merge.h"

#include "base/string_map.h"
#include "base/system/progress.h"
#include "import/contents.h"
#include "store/copy.h"
#include "store/file/reader.h"
#include "store/file/writer.h"
#include "store/profile/check.h"
#include "store/profile/commands.h"
#include "store/tables/code/source_text.h"
#include "store/tables/property.h"

#include <sys/stat.h>

struct merger {
    struct store *store;
    struct writer *writer;
    struct string_map file_of_run; /* its path, by what tells one execution from all others */
    const struct table_copy *copies;
    bool no_source;
};

static void merger_free(struct merger *merger)
{
    writer_close(merger->writer);
    store_free(merger->store);
    string_map_free(&merger->file_of_run);
}

static struct error *check_part(void *context, const struct store *part)
{
    (void)context;
    return profile_check_samples(part);
}

static struct error *copy_part(void *context, const struct store *part)
{
    struct merger *merger = context;
    store_copy_streams(merger->store, part, merger->copies);
    return writer_flush(merger->writer, merger->store, true);
}

/* Names may be edited long after the samples that use them, so a recording is read twice. One that
 * the loader must first complete, or will refuse, is left to it. */
static struct error *add_in_parts(struct merger *merger, const char *path, bool *added)
{
    struct stat status;
    if (!strcmp(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    AUTO(buffer_free) struct buffer contents = {0};
    TRY(contents_read(path, &contents));
    AUTO(auto_store) struct store *names = store_new();
    AUTO_ERROR struct error *unfit =
        recording_read_in_parts(contents.data, contents.size, names, check_part, NULL);
    unfit = unfit ? unfit : profile_check(names);
    if (unfit)
        return NULL;

    *added = true;
    AUTO(table_copies_free) struct table_copy *copies = store_copy_names(merger->store, names);
    AUTO(auto_store) struct store *parts = store_new();
    merger->copies = copies;
    return recording_read_in_parts(contents.data, contents.size, parts, copy_part, merger);
}

static void withhold_source(struct store *store)
{
    store_withhold_arguments(store);
    store_clear(store, &source_text_schema);
    for (run_id run = 1; run < run_end(store); run++)
        run_add_property(store, run, PROPERTY_NO_SOURCE, NULL, 1);
}

static struct error *add_whole(struct merger *merger, const char *path,
                               const struct import_options *options)
{
    AUTO(profile_free) struct profile profile = {0};
    struct import_options whole = *options;
    whole.keeps_interpreter = true;
    TRY(profile_load((const char *const[]){path, NULL}, &whole, &profile));
    if (merger->no_source)
        withhold_source(profile.store);
    store_copy(merger->store, profile.store, NULL);
    return writer_flush(merger->writer, merger->store, true);
}

static struct error *refuse_repeats(struct merger *merger, run_id first, const char *path)
{
    for (run_id id = first; id < run_end(merger->store); id++) {
        const struct run *run = run_at(merger->store, id);
        if (!run->started_unix_ns)
            continue;
        struct string_key key = NUMBERS_KEY(run->started_unix_ns, run->rank,
                                            map_key_pair(run->host, run->command), run->source);
        struct map_entry *entry = string_map_insert(&merger->file_of_run, key);
        if (entry->pointer && entry->pointer != path)
            return error_new("%s holds a run that %s holds too; its time would count twice", path,
                             (const char *)entry->pointer);
        entry->pointer = (void *)path;
    }
    return NULL;
}

static struct error *add_file(struct merger *merger, const char *path,
                              const struct import_options *options)
{
    run_id first_run = run_end(merger->store);
    metric_id metrics = metric_end(merger->store);
    bool added = false;
    if (!merger->no_source)
        TRY(add_in_parts(merger, path, &added));
    if (!added)
        TRY(add_whole(merger, path, options));
    /* Only a metric that is new, or measured in a new way, can clash. */
    if (metric_end(merger->store) > metrics)
        TRY(error_wrap(profile_check(merger->store), "%s does not fit the files before it", path));
    return refuse_repeats(merger, first_run, path);
}

static void count_runs(const struct store *store, struct merge_totals *totals)
{
    AUTO(map_free) struct map ranks = {0}, hosts = {0};
    table_for_each (run, run, store) {
        if (run->has_rank)
            map_insert(&ranks, run->rank);
        if (run->host)
            map_insert(&hosts, run->host);
    }
    totals->runs = run_end(store) - 1;
    totals->ranks = ranks.count;
    totals->hosts = hosts.count;
}

struct error *merge_files(const char *const *paths, const struct import_options *options,
                          bool no_source, const char *output, struct merge_totals *totals)
{
    AUTO(merger_free) struct merger merger = {.store = store_new(), .no_source = no_source};
    TRY(writer_create(output, &merger.writer));
    writer_hold_back(merger.writer, true);
    struct error *error = NULL;
    for (totals->files = 0; paths[totals->files] && !error; totals->files++) {
        progress_show("Merging %s", paths[totals->files]);
        error = add_file(&merger, paths[totals->files], options);
    }
    progress_end();
    TRY(error);
    count_runs(merger.store, totals);
    writer_hold_back(merger.writer, false);
    return writer_flush(merger.writer, merger.store, true);
}
