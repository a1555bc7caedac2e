#include "process/naming/naming.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "base/system/progress.h"
#include "base/text/lines.h"
#include "process/naming/name_worker.h"
#include "process/naming/sites.h"
#include "symbols/download.h"
#include "symbols/jit_map.h"

/* The kernel takes as long to list its symbols as a large library's DWARF takes to unpack. */
enum {
    FOR_FILES,
    FOR_KERNEL,
    WORKERS,
};

struct naming {
    struct store *store;
    run_id run;
    struct modules *modules;
    struct name_worker *workers[WORKERS];
    row_id next; /* the first location that was not looked at, as table_id() counts */
    size_t batches_out[WORKERS];
    /* A runtime may write its map late, so generated code is named at the end. */
    struct VECTOR(struct name_job) generated;
    struct VECTOR(struct name_job) of_system; /* not handed over yet */
    bool postpones_system;
};

struct naming *naming_new(struct store *store, run_id run, struct modules *modules)
{
    struct naming *naming = xcalloc(1, sizeof *naming);
    naming->modules = modules;
    for (size_t i = 0; i < WORKERS; i++)
        naming->workers[i] = name_worker_new();
    naming->store = store;
    naming->run = run;
    naming->next = 1;
    return naming;
}

void naming_free(struct naming *naming)
{
    if (!naming)
        return;
    for (size_t i = 0; i < WORKERS; i++)
        name_worker_free(naming->workers[i]);
    vector_free(&naming->generated);
    vector_free(&naming->of_system);
    free(naming);
}

static void set_name(struct store *store, location_id id, const char *name)
{
    const struct location *location = location_at(store, id);
    site_id site = site_of_name(store, location->module, name, location->address);
    location_edit(store, id)->site = site;
}

static bool is_of_system(const struct loaded_module *module)
{
    return module->elf ? text_starts_with(module->path, "/usr/lib") ||
                             text_starts_with(module->path, "/lib")
                       : module->kind == MODULE_KERNEL;
}

static void hand_over(struct naming *naming)
{
    struct store *store = naming->store;
    struct name_batch batches[WORKERS] = {0};
    for (; naming->next < table_count(store, &location_schema); naming->next++) {
        location_id id = table_id(store, &location_schema, naming->next);
        const struct location *location = location_at(store, id);
        if (location->site)
            continue;
        struct loaded_module *module = modules_find(naming->modules, location->module);
        struct name_job job = {.location = id,
                               .address = location->address,
                               .module = module,
                               .is_call = location->is_call};
        if (module && module->rebuilt.pid)
            run_warn(store, naming->run,
                     "%s was read from memory, as its file is gone, so functions that it does not "
                     "export may have no names%s",
                     module->path,
                     *module->build_id ? "; --symbols DIR finds a copy by its build id" : "");
        if (module && is_of_system(module)) {
            vector_push(&naming->of_system, job);
        } else if (module && module->elf) {
            vector_push(&batches[FOR_FILES].jobs, job);
        } else if (module && module->jit_map) {
            vector_push(&naming->generated, job);
        } else {
            if (module && module->path[0] == '/')
                warn_of_missing_file(store, naming->run, module->row);
            set_name(store, job.location, NULL);
        }
    }
    if (!naming->postpones_system) {
        vector_for_each (job, &naming->of_system)
            vector_push(&batches[job->module->elf ? FOR_FILES : FOR_KERNEL].jobs, *job);
        naming->of_system.count = 0;
    }
    for (size_t i = 0; i < WORKERS; i++)
        if (batches[i].jobs.count) {
            naming->batches_out[i]++;
            name_worker_submit(naming->workers[i], xmemdup(&batches[i], sizeof batches[i]));
        }
}

static bool take_answers(struct naming *naming, size_t worker, uint64_t wait_ns)
{
    struct store *store = naming->store;
    struct name_batch *batch =
        naming->batches_out[worker] ? name_worker_take(naming->workers[worker], wait_ns) : NULL;
    if (!batch)
        return false;
    AUTO(site_writer_free) struct site_writer writer = {.store = store};
    vector_for_each (job, &batch->jobs) {
        if (!job->place.frames.count) {
            set_name(store, job->location, NULL);
            continue;
        }
        struct location named = location_with_place(&writer, job->location, &job->place);
        *location_edit(store, job->location) = named;
    }
    vector_for_each (warning, &batch->warnings)
        run_warn(store, naming->run, "%s", *warning);
    name_batch_free(batch);
    naming->batches_out[worker]--;
    return true;
}

void naming_advance(struct naming *naming)
{
    hand_over(naming);
    for (size_t i = 0; i < WORKERS; i++)
        while (take_answers(naming, i, 0))
            continue;
}

void naming_postpone_system(struct naming *naming, bool postpones)
{
    naming->postpones_system = postpones;
}

/* A location without a site may be with a worker, and so may its module. */
void naming_keep_rows(const struct naming *naming, struct live_rows *live)
{
    const struct store *store = naming->store;
    for (row_id rank = 1; rank < table_count(store, &location_schema); rank++) {
        location_id id = table_id(store, &location_schema, rank);
        const struct location *location = location_at(store, id);
        if (!location->site && module_at(store, location->module)->kind != MODULE_ANONYMOUS)
            live_rows_add(live, &location_schema, id);
    }
}

void naming_forget_rows(struct naming *naming, const struct live_rows *live)
{
    for (row_id rank = naming->next - 1; rank; rank--)
        naming->next -=
            !live_rows_has(live, &location_schema, table_id(naming->store, &location_schema, rank));
    size_t kept = 0;
    vector_for_each (job, &naming->generated)
        if (live_rows_has(live, &location_schema, job->location))
            naming->generated.items[kept++] = *job;
    naming->generated.count = kept;
}

static int compare_modules(const void *left, const void *right)
{
    const struct name_job *a = left, *b = right;
    return COMPARE(a->module->row, b->module->row);
}

static void name_generated(struct naming *naming, const struct name_job *first,
                           const struct name_job *end)
{
    struct store *store = naming->store;
    const struct loaded_module *module = first->module;
    AUTO(jit_map_free) struct jit_map map = {0};
    AUTO_ERROR struct error *error =
        jit_map_read(module->jit_map, module->jit_owner, module->jit_since_unix_ns, &map);
    if (error)
        run_warn(store, naming->run, "/tmp/%s was not used: %s", path_base(module->jit_map),
                 error->message);
    else if (!map.functions.count)
        run_warn(store, naming->run,
                 "generated code has no names until its runtime writes /tmp/perf-PID.map, as "
                 "node --perf-basic-prof does");
    for (const struct name_job *job = first; job < end; job++)
        set_name(store, job->location, jit_function_at(&map, job->address));
}

void naming_finish(struct naming *naming)
{
    naming->postpones_system = false;
    hand_over(naming);
    vector_sort(&naming->generated, compare_modules);
    const struct name_job *all = naming->generated.items;
    for (size_t first = 0, end = 0; first < naming->generated.count; first = end) {
        while (end < naming->generated.count && all[end].module == all[first].module)
            end++;
        name_generated(naming, all + first, all + end);
    }
    naming->generated.count = 0;
    for (size_t i = 0; i < WORKERS; i++)
        while (naming->batches_out[i])
            if (!take_answers(naming, i, 100 * MILLISECOND))
                show_debug_info_progress();
    progress_end();
}
