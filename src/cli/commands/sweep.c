#include "base/hash.h"

#include "analysis/critical/metric.h"
#include "base/system/file.h"
#include "base/system/progress.h"
#include "cli/benchmark.h"
#include "cli/command.h"
#include "cli/reading.h"
#include "cli/recording.h"
#include "cli/sweep/build.h"
#include "cli/sweep/report.h"
#include "store/file/writer.h"

#include <unistd.h>

#define DEFAULT_FOLDER "dwell-sweep"
#define LARGEST_TEXT ((size_t)1 << 30)

struct sweep_settings {
    struct plan_options plan;
    bool fresh, no_remarks;
    struct benchmark_options benchmark;
    struct query_options query;
    struct print_options print;
};

#define AT(member) offsetof(struct sweep_settings, member)

static const struct option_group own_options = {
    "What to vary",
    (const struct option_spec[]){
        {"build", 0, OPTION_TEXT, AT(plan.build), "COMMAND",
         .help = "Build each variant with this; it may hold {flags}, {cc} and {dir}"},
        {"flags", 0, OPTION_LIST, AT(plan.flags), "LIST",
         .help = "Values of {flags}, instead of -O0,-O1,-O2,-O3. Write \\, for a comma within one"},
        {"compilers", 0, OPTION_LIST, AT(plan.compilers), "LIST",
         .help = "Values of {cc}, such as gcc,clang"},
        {"threads", 0, OPTION_LIST, AT(plan.threads), "LIST",
         .help = "Values of OMP_NUM_THREADS and of {threads}, such as 1,2,4"},
        {"output", 'o', OPTION_PATH, AT(plan.folder), "FOLDER",
         .help = "Keep everything here, instead of in " DEFAULT_FOLDER},
        {"fresh", 0, OPTION_FLAG, AT(fresh),
         .help = "Do not add to the runs that the folder holds"},
        {"no-remarks", 0, OPTION_FLAG, AT(no_remarks),
         .help = "Add no flags that ask for lines and for the optimisation report"},
        {0},
    },
};

struct sweep {
    struct sweep_settings *settings;
    struct sweep_plan plan;
    struct benchmark benchmark;
    struct build *builds;     /* by variant, for those that are the first of their build */
    struct variant *variants; /* what the report shows */
    size_t build_in_place;
    struct result result;
};

static void sweep_free(struct sweep *sweep)
{
    for (size_t i = 0; sweep->builds && i < sweep->plan.variants.count; i++) {
        build_free(&sweep->builds[i]);
        variant_free(&sweep->variants[i]);
    }
    free(sweep->builds);
    free(sweep->variants);
    benchmark_close(&sweep->benchmark);
    sweep_plan_free(&sweep->plan);
    result_free(&sweep->result);
}

static struct error *before_run(void *context, size_t index)
{
    static const char *const thread_variables[] = {"OMP_NUM_THREADS", "RAYON_NUM_THREADS",
                                                   "GOMAXPROCS"};
    struct sweep *sweep = context;
    const struct planned_variant *variant = &sweep->plan.variants.items[index];
    AUTO_FREE char *threads = xformat("%ld", variant->threads);
    for (size_t i = 0; variant->threads && i < LENGTH(thread_variables); i++)
        setenv(thread_variables[i], threads, 1);
    if (sweep->build_in_place != variant->build)
        TRY(build_restore(&sweep->builds[variant->build]));
    sweep->build_in_place = variant->build;
    return NULL;
}

static struct error *after_run(void *context, size_t index)
{
    struct sweep *sweep = context;
    const char *path = sweep->benchmark.candidates.items[index].stdout_path;
    AUTO_FCLOSE FILE *output = fopen(path, "re");
    if (!output)
        return error_errno("cannot read %s", path);
    uint64_t hash = 1;
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, output));)
        hash = hash_mix(hash, hash_bytes(block, size)) | 1;
    struct variant *variant = &sweep->variants[index];
    variant->output_varies |= variant->output_hash && variant->output_hash != hash;
    variant->output_hash = hash;
    return NULL;
}

static struct error *add_candidates(struct sweep *sweep, char **command)
{
    size_t count = sweep->plan.variants.count;
    sweep->builds = xcalloc(count, sizeof *sweep->builds);
    sweep->variants = xcalloc(count, sizeof *sweep->variants);
    TRY(folder_make(sweep->settings->plan.folder));
    for (size_t i = 0; i < count; i++) {
        const struct planned_variant *planned = &sweep->plan.variants.items[i];
        TRY(folder_make(planned->folder));
        struct benchmark_candidate candidate = {
            xstrdup(planned->name), .stdout_path = xformat("%s/stdout.txt", planned->folder),
            .stderr_path = xformat("%s/stderr.txt", planned->folder)};
        for (char **word = command; *word; word++)
            vector_push(&candidate.command, sweep_plan_expand(&sweep->plan, i, *word, ""));
        vector_push(&candidate.command, NULL);
        vector_push(&sweep->benchmark.candidates, candidate);
        sweep->variants[i] =
            (struct variant){planned->name,  planned->folder,  planned->compiler,
                             planned->flags, planned->threads, .build = planned->build};
    }
    return NULL;
}

static bool is_same_file(const struct store *store, const struct module *module,
                         const struct store *other, const struct module *rival)
{
    return module->build_id
               ? !strcmp(text_at(store, module->build_id), text_at(other, rival->build_id))
               : module->file_size == rival->file_size && module->modified_ns == rival->modified_ns;
}

/* Whether earlier runs were of the same command and the same code as this one, measured alike. */
static bool can_add_to(const struct store *earlier, const struct store *run)
{
    const struct run *then = run_at(earlier, 1), *now = run_at(run, 1);
    const text_id texts[][2] = {{then->command, now->command},
                                {then->label, now->label},
                                {then->source, now->source},
                                {then->host, now->host}};
    bool same = then->frequency == now->frequency && then->has_waits == now->has_waits;
    for (size_t i = 0; i < LENGTH(texts); i++)
        same &= !strcmp(text_at(earlier, texts[i][0]), text_at(run, texts[i][1]));
    table_for_each (module, module, run)
        table_for_each (rival, module, earlier)
            if (module->kind == MODULE_FILE &&
                !strcmp(text_at(run, module->path), text_at(earlier, rival->path)))
                same &= is_same_file(run, module, earlier, rival);
    return same;
}

static char *recording_path(const struct sweep *sweep, size_t index)
{
    return xformat("%s/" DEFAULT_RECORDING, sweep->plan.variants.items[index].folder);
}

static struct error *take_earlier_runs(struct sweep *sweep, size_t index, const struct store *run)
{
    AUTO_FREE char *path = recording_path(sweep, index);
    if (sweep->settings->fresh || access(path, F_OK))
        return NULL;
    AUTO(profile_free) struct profile earlier = {0};
    TRY(profile_read(path, &earlier));
    if (can_add_to(earlier.store, run))
        sweep->benchmark.candidates.items[index].runs = TAKE(earlier.store);
    else
        result_warn(&sweep->result,
                    "The earlier runs of %s were of other code, another command or another way of "
                    "measuring. They are now in %s.old.",
                    sweep->variants[index].name, path);
    return NULL;
}

static struct error *read_remarks(struct sweep *sweep, size_t index)
{
    struct variant *variant = &sweep->variants[index];
    AUTO_FREE char *log = xformat("%s/" BUILD_LOG, sweep->variants[variant->build].folder);
    AUTO_FREE char *own_log = xformat("%s/" BUILD_LOG, variant->folder);
    if (variant->build != index)
        return file_copy(log, own_log);
    AUTO(buffer_free) struct buffer text = {0};
    TRY(file_read(log, LARGEST_TEXT, &text));
    remarks_parse(text.data, text.size, &variant->remarks);
    return NULL;
}

static struct error *build_and_warm_up(struct sweep *sweep, size_t index)
{
    const struct sweep_settings *settings = sweep->settings;
    const struct variant *variant = &sweep->variants[index];
    struct build *build = &sweep->builds[index];
    bool builds = settings->plan.build && variant->build == index;
    if (builds) {
        progress_show("Building %s", variant->name);
        TRY(error_wrap(
            build_run(build, &sweep->plan, index, settings->plan.build, !settings->no_remarks),
            "%s", variant->name));
    }
    if (settings->plan.build)
        TRY(read_remarks(sweep, index));
    AUTO(profile_free) struct profile run = {0};
    TRY(benchmark_warm_up(&sweep->benchmark, index, settings->query.metric, &run));
    bool has_rivals = vector_last(&sweep->plan.variants)->build > 0;
    if (builds && has_rivals && !strstr(settings->plan.build, "{dir}")) {
        TRY(build_keep(build, variant->folder,
                       sweep->benchmark.candidates.items[index].command.items, run.store));
        if (!build->products.count)
            result_warn(&sweep->result,
                        "The build of %s wrote nothing that the command ran, so this is not a "
                        "variant of its own. Make the build start afresh, as make -B does.",
                        variant->name);
    }
    return take_earlier_runs(sweep, index, run.store);
}

/* What was measured before a failure is kept too. */
static struct error *save_runs(struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->plan.variants.count; i++) {
        struct store *runs = sweep->benchmark.candidates.items[i].runs;
        AUTO_FREE char *path = recording_path(sweep, i);
        if (runs)
            TRY(store_save(runs, path));
    }
    return NULL;
}

static struct error *report(struct sweep *sweep)
{
    struct sweep_settings *settings = sweep->settings;
    settings->query.all_rows = !print_is_for_people(&settings->print);
    settings->print.limit = settings->query.limit;
    size_t count = sweep->plan.variants.count;
    for (size_t i = 0; i < count; i++) {
        struct variant *variant = &sweep->variants[i];
        TRY(profile_adopt(&variant->profile, TAKE(sweep->benchmark.candidates.items[i].runs)));
        TRY(error_wrap(query_open_any(&variant->query, &variant->profile, &settings->query), "%s",
                       variant->name));
    }
    TRY(sweep_report(sweep->variants, count, &sweep->result));
    result_note(&sweep->result, "Recordings, outputs and the compiler's reports are in %s.",
                settings->plan.folder);
    if (settings->query.sort)
        TRY(result_sort(&sweep->result, settings->query.sort));
    return result_print(&sweep->result, &settings->print, stderr);
}

static struct error *run_sweep(void *parsed, char **command)
{
    struct sweep_settings *settings = parsed;
    if (!command[0])
        return error_new("give the program to run after --");
    settings->plan.folder = settings->plan.folder ? settings->plan.folder : DEFAULT_FOLDER;
    AUTO(sweep_free) struct sweep sweep = {.settings = settings};
    sweep.benchmark =
        (struct benchmark){.before = before_run, .after = after_run, .context = &sweep};
    TRY(sweep_plan_make(&sweep.plan, &settings->plan));
    TRY(benchmark_open(&sweep.benchmark, &settings->benchmark));
    TRY(add_candidates(&sweep, command));
    for (size_t i = 0; i < sweep.plan.variants.count; i++)
        TRY(build_and_warm_up(&sweep, i));
    AUTO_ERROR struct error *failure = benchmark_run_rounds(&sweep.benchmark);
    TRY(save_runs(&sweep));
    return failure ? TAKE(failure) : report(&sweep);
}

const struct command command_sweep = {
    .name = "sweep",
    .topic = TOPIC_COMPARE,
    .summary = "Build and compare variants: flags, compilers and numbers of threads",
    .usage = "[--flags LIST] [--compilers LIST] --build 'COMMAND {flags}' [-r N] [OPTION...] -- "
             "PROGRAM [ARGUMENT...]\n"
             "--threads LIST [-r N] [OPTION...] -- PROGRAM [ARGUMENT...]",
    .description = "Builds each variant, runs them all in turn, and prints one table to standard "
                   "error. Each variant's recording, output and optimisation report are kept in a "
                   "folder, and a later sweep of the same code adds its runs to them. {dir} is a "
                   "variant's own folder, for builds that can write there.\n"
                   "\n"
                   "  dwell sweep --build 'cc {flags} app.c -o app' -- ./app\n"
                   "  dwell sweep --compilers gcc,clang --flags '-O2,-O3 -march=native' \\\n"
                   "      --build 'make -B CC={cc} CFLAGS=\"{flags}\"' -- ./app\n"
                   "  dwell sweep --threads 1,2,4 -- ./app",
    .options = {{&own_options, 0},
                {&benchmark_option_group, AT(benchmark)},
                {&sampling_option_group, AT(benchmark.record)},
                {&query_option_group, AT(query)},
                {&print_option_group, AT(print)}},
    .settings_size = sizeof(struct sweep_settings),
    .takes_program = true,
    .perform = run_sweep,
};
