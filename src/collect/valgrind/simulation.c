#include "collect/valgrind/simulation.h"

#include "base/clock.h"
#include "base/system/progress.h"
#include "collect/valgrind/dumps.h"
#include "collect/valgrind/valgrind.h"
#include "job/launch.h"
#include "job/rank.h"
#include "process/naming/naming.h"
#include "record/recorder.h"
#include "store/file/writer.h"
#include "store/tables/code/source_text.h"
#include "store/tables/property.h"

enum {
    CODE_BUDGET = 1 << 20
};

static struct error *judge(const struct valgrind_run *run, const struct dump_reading *reading,
                           struct front_outcome *outcome)
{
    if (run->unknown_instruction && outcome->status) {
        outcome->status = STATUS_RECORDER_FAILED;
        return error_new("Valgrind cannot run an instruction in %s. It lacks the newest ones, such "
                         "as AVX-512. For this run, build without -march=native, or with "
                         "-march=x86-64-v3. Calls can be counted as it is, with --select calls",
                         run->unknown_instruction);
    }
    if (reading->threads.count)
        return NULL;
    if (outcome->status == STATUS_NOT_FOUND || outcome->status == STATUS_CANNOT_RUN)
        return error_new("the program could not be started");
    if (!run->last_words)
        return error_new("the program ended before Valgrind could write its counts");
    outcome->status = STATUS_RECORDER_FAILED;
    if (run->unreadable)
        return error_new("Valgrind cannot read the debug information of %s. Build that with "
                         "-gdwarf-4, or install a newer Valgrind",
                         run->unreadable);
    return error_new("Valgrind gave up on this program: %s", run->last_words);
}

static struct error *read_run(const struct simulation_options *options,
                              const struct valgrind_run *run, struct dump_reading *reading,
                              struct front_outcome *outcome)
{
    struct call_counts *totals = &reading->totals;
    vector_for_each (path, &run->dumps) {
        progress_show("Reading the counts");
        TRY(dump_read(reading, *path));
    }
    TRY(judge(run, reading, outcome));
    if (run->stand_in)
        run_warn(totals->store, totals->run,
                 "Valgrind could not read the program's debug information, so a copy without it "
                 "ran from a temporary folder.");
    struct naming *naming = naming_new(totals->store, totals->run, totals->modules);
    naming_finish(naming);
    naming_free(naming);
    dump_reading_finish(reading);
    keep_hot_code(totals->store, totals->modules, &reading->heat, NULL, CODE_BUDGET,
                  !options->no_source);
    if (options->no_source)
        run_add_property(totals->store, totals->run, PROPERTY_NO_SOURCE, NULL, 1);
    struct run *row = run_edit(totals->store, totals->run);
    row->exit_status = (uint32_t)outcome->status;
    row->has_exit_status = row->finished = true;
    return NULL;
}

static run_id add_run(struct store *store, const struct record_options *options,
                      struct job_rank rank)
{
    run_id run = recorder_add_run(store, options);
    text_id source = text_intern(store, "valgrind");
    struct run *row = run_edit(store, run);
    row->source = source;
    row->started_unix_ns = clock_read(CLOCK_REALTIME);
    row->has_rank = rank.is_set;
    row->rank = rank.number;
    row->frequency = 0;
    row->has_times = false;
    row->times_distorted = true;
    return run;
}

static void auto_writer(struct writer **writer)
{
    writer_close(*writer);
}

struct simulation {
    const struct record_options *options;
    const struct simulation_options *wanted;
    struct job_rank rank;
    const char *path;
};

static struct error *simulate(void *context, struct front_outcome *outcome)
{
    const struct simulation *simulation = context;
    const struct record_options *options = simulation->options;
    AUTO(count_selection_close) struct count_selection selection = {0};
    TRY(count_selection_open(&selection, simulation->wanted->in));
    AUTO(auto_writer) struct writer *writer = NULL;
    TRY(writer_create(simulation->path, &writer));
    AUTO(auto_store) struct store *store = store_new();
    run_id id = add_run(store, options, simulation->rank);
    AUTO(valgrind_run_free) struct valgrind_run run = {0};
    TRY(valgrind_run(options, simulation->wanted->simulates_caches, &run, outcome));

    struct dump_reading reading = {{store, modules_new(store, id, MODULES_RECORDED), .run = id},
                                   .selection = &selection,
                                   .run = &run};
    struct error *error = read_run(simulation->wanted, &run, &reading, outcome);
    dump_reading_free(&reading);
    modules_free(reading.totals.modules);
    progress_end();
    if (!error && (error = writer_flush(writer, store, false)))
        outcome->status = STATUS_RECORDER_FAILED;
    return error;
}

struct error *record_simulated(const struct record_options *options,
                               const struct simulation_options *wanted,
                               struct record_outcome *outcome)
{
    struct job_rank rank = rank_from_environment();
    *outcome = (struct record_outcome){
        .path = record_path(options, &rank), .ranked = rank.is_set, .rank = rank.number};
    struct simulation simulation = {options, wanted, rank, outcome->path};
    struct front_options front = record_front_options(options);
    front.launches = 2; /* Valgrind may refuse the program, and take a copy of it */
    struct front_outcome end;
    struct error *error = front_run(&front, simulate, &simulation, &end);
    outcome->status = end.status;
    outcome->interrupted = end.interrupted;
    return error;
}
