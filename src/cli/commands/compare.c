#include "base/clock.h"
#include "base/text/shell_words.h"
#include "cli/benchmark.h"
#include "cli/command.h"
#include "cli/comparing.h"
#include "cli/recording.h"
#include "query/heap/metrics.h"
#include "store/file/writer.h"
#include "store/profile/commands.h"

#include <math.h>
#include <unistd.h>

enum {
    SAMPLES_WANTED = 10000, /* in one run */
    USUAL_HZ = 1000,
    MOST_HZ_BY_PERF = 5000,
    MOST_HZ_BY_PTRACE = 2000,
};

struct compare_settings {
    const char *output;
    bool quiet;
    struct benchmark_options benchmark;
    struct comparing_options comparing;
    struct query_options query;
    struct print_options print;
};

static const struct option_group own_options = {
    "Options",
    (const struct option_spec[]){
        {"output", 'o', OPTION_PATH, offsetof(struct compare_settings, output), "FOLDER",
         .help = "Keep each command's runs here, as 1.dwell, 2.dwell and so on"},
        {"quiet", 'q', OPTION_FLAG, offsetof(struct compare_settings, quiet),
         .help = "Discard the commands' standard output"},
        {0},
    },
};

/* Short runs are sampled faster, since their functions would otherwise drown in sampling error. */
static struct error *warm_up(struct benchmark *benchmark, const char *metric)
{
    double longest_ns = 1, most_hz = MOST_HZ_BY_PERF;
    for (size_t i = 0; i < benchmark->candidates.count; i++) {
        AUTO(profile_free) struct profile profile = {0};
        TRY(benchmark_warm_up(benchmark, i, metric, &profile));
        const struct run *run = run_at(profile.store, 1);
        longest_ns = fmax(longest_ns, (double)run->cpu_ns);
        if (strcmp(text_at(profile.store, run->source), "perf") != 0)
            most_hz = MOST_HZ_BY_PTRACE;
    }
    if (!benchmark->options.record.recorder.frequency)
        benchmark->options.record.recorder.frequency =
            lround(fmin(fmax(SAMPLES_WANTED * (double)SECOND / longest_ns, USUAL_HZ), most_hz));
    return NULL;
}

struct profiles VECTOR(struct profile);

static void profiles_free(struct profiles *profiles)
{
    vector_for_each (profile, profiles)
        profile_free(profile);
    vector_free(profiles);
}

static struct error *report(struct compare_settings *settings, struct benchmark *benchmark,
                            bool *regressed)
{
    size_t count = benchmark->candidates.count;
    AUTO(profiles_free)
    struct profiles profiles = {xcalloc(count, sizeof(struct profile)), count, count};
    AUTO_FREE struct compared *sides = xcalloc(count, sizeof *sides);
    for (size_t i = 0; i < count; i++) {
        struct benchmark_candidate *candidate = &benchmark->candidates.items[i];
        AUTO_FREE char *path =
            settings->output ? xformat("%s/%zu.dwell", settings->output, i + 1) : NULL;
        if (path)
            TRY(store_save(candidate->runs, path));
        TRY(profile_adopt(&profiles.items[i], TAKE(candidate->runs)));
        sides[i] = (struct compared){&profiles.items[i], candidate->name, NULL};
    }
    settings->query.all_rows = !print_is_for_people(&settings->print);
    settings->print.limit = settings->query.limit;
    AUTO(result_free) struct result result = {0};
    struct comparing_options comparing = settings->comparing;
    comparing.granularity = comparing.granularity ?: "own-function";
    TRY(comparing_build(&comparing, &settings->query, sides, count, &result, regressed));
    return result_print(&result, &settings->print, stderr);
}

/* Many containers have no shell, and plain words need none. */
static void command_for_line(const char *line, struct strings *command)
{
    if (access("/bin/sh", X_OK) != 0 && shell_words_split_plain(line, command))
        return;
    const char *words[] = {"/bin/sh", "-c", line};
    for (size_t i = 0; i < LENGTH(words); i++)
        vector_push(command, xstrdup(words[i]));
    vector_push(command, NULL);
}

static struct error *compare(struct compare_settings *settings, char **lines, bool *regressed)
{
    if (!lines[0] || !lines[1])
        return error_new("give at least two commands, each in quotes, as in: dwell compare './old "
                         "input' './new input'");
    TRY(comparing_check(&settings->comparing));
    if (settings->output)
        TRY(folder_make(settings->output));
    AUTO(benchmark_close) struct benchmark benchmark = {0};
    settings->benchmark.record.heap |= is_heap_metric(settings->query.metric);
    TRY(benchmark_open(&benchmark, &settings->benchmark));
    for (char **command = lines; *command; command++) {
        AUTO_FREE char *program = command_program(*command);
        struct benchmark_candidate candidate = {
            settings->benchmark.record.code.no_source
                ? xformat("%s (%td)", program, command - lines + 1)
                : xstrdup(*command),
            .stdout_path = settings->quiet ? xstrdup("/dev/null") : NULL};
        command_for_line(*command, &candidate.command);
        vector_push(&benchmark.candidates, candidate);
    }
    TRY(warm_up(&benchmark, settings->query.metric));
    TRY(benchmark_run_rounds(&benchmark));
    return report(settings, &benchmark, regressed);
}

static int run(void *settings, char **operands)
{
    bool regressed = false;
    struct error *error = compare(settings, operands, &regressed);
    return error ? error_report(error, STATUS_BAD_INPUT) : regressed ? STATUS_REGRESSION : 0;
}

const struct command command_compare = {
    .name = "compare",
    .topic = TOPIC_COMPARE,
    .summary = "Run commands in turn, and compare them",
    .usage = "[-r N] [--fail-above PERCENT] [OPTION...] 'COMMAND A' 'COMMAND B'...",
    .description =
        "Runs each command once to warm up, and then in rounds, each in a new random order. Every "
        "later command is compared with the first, as a whole and function by function. A run that "
        "fails ends the comparison. Short runs are sampled faster than usual, unless -F is given. "
        "The report goes to standard error.\n"
        "\n"
        "  dwell compare './old data' './new data'\n"
        "  dwell compare -q -r 20 --fail-above 3 --report result.md --format markdown ./old ./new",
    .options = {{&own_options, 0},
                {&benchmark_option_group, offsetof(struct compare_settings, benchmark)},
                {&comparing_option_group, offsetof(struct compare_settings, comparing)},
                {&sampling_option_group, offsetof(struct compare_settings, benchmark.record)},
                {&query_option_group, offsetof(struct compare_settings, query)},
                {&print_option_group, offsetof(struct compare_settings, print)}},
    .settings_size = sizeof(struct compare_settings),
    .judges = true,
    .run = run,
};
