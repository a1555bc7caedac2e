/* perf.data, as a file or a stream. Its samples go through the recorder's own unwinder. */
#include "base/clock.h"
#include "base/text/shell_words.h"
#include "import/contents.h"
#include "import/importer.h"
#include "import/perf/event_names.h"
#include "import/perf/programs.h"
#include "import/perf/records.h"
#include "import/perf/survey.h"
#include "process/events/generic_events.h"
#include "process/events/queue.h"
#include "process/naming/naming.h"
#include "process/naming/renaming.h"
#include "process/stacks.h"

#include <inttypes.h>

enum {
    /* A file without the ends of rounds is put in order this much at a time. */
    MOST_WAITING_BYTES = 512 << 20,
    MOST_MAPPINGS = 1 << 16, /* in one process, which is the kernel's own default */
};

struct perf_data_reader {
    const struct import_input *input;
    struct store *store;
    run_id run;
    struct perf_file file;
    struct perf_survey survey;
    uint64_t written_unix_ns; /* 0: not known */

    struct event_queue *queue;
    size_t waiting_bytes;
    uint64_t latest_time, last_round_time;

    struct modules *modules;
    struct stacks *stacks;
    struct naming *naming;
    struct perf_programs programs;
    struct event_names names;
    struct VECTOR(measure_id) measures; /* by event; 0 until it has a sample */
    struct map last_readings;           /* by counter */
    uint64_t start_time, lost_records, lost_samples;
    bool has_kernel_samples, has_guest_samples;
};

static void reader_free(struct perf_data_reader *reader)
{
    event_queue_free(reader->queue);
    perf_programs_free(&reader->programs);
    naming_free(reader->naming);
    stacks_free(reader->stacks);
    modules_free(reader->modules);
    event_names_free(&reader->names);
    vector_free(&reader->measures);
    map_free(&reader->last_readings);
    perf_survey_free(&reader->survey);
    perf_file_free(&reader->file);
}

static bool recognise(const struct import_input *input)
{
    return perf_file_recognise(input->data, input->size);
}

static char *name_of_event(const struct perf_event *event)
{
    const struct perf_event_attr *attributes = &event->attributes;
    if (event->name)
        return xstrdup(event->name);
    struct generic_event generic;
    for (size_t i = 0; generic_event_at(i, &generic); i++)
        if (generic.type == attributes->type && generic.config == attributes->config)
            return xstrdup(generic.name);
    return xformat("event-%u-0x%" PRIx64, attributes->type, (uint64_t)attributes->config);
}

static void charge(struct perf_data_reader *reader, const struct perf_event *event,
                   struct sample sample)
{
    measure_id *measure = &reader->measures.items[event - reader->file.events.items];
    if (!*measure) {
        AUTO_FREE char *name = name_of_event(event);
        *measure = event_names_measure(&reader->names, reader->store, name);
    }
    sample.measure = *measure;
    if (sample.weight)
        sample_add(reader->store, &sample);
}

/* A sample that reads its group's counters stands for what each has counted since the last. */
static void charge_readings(struct perf_data_reader *reader, const struct sample_event *taken,
                            struct sample sample)
{
    for (uint32_t i = 0; i < taken->reading_count; i++) {
        const struct counter_reading *reading = &taken->readings[i];
        const struct perf_event *event = perf_file_event_with_id(&reader->file, reading->id);
        if (!event)
            continue;
        uint64_t owner = event->attributes.inherit ? sample.thread : 0;
        struct map_entry *last = map_insert(&reader->last_readings, reading->id ^ owner << 32);
        sample.weight = reading->value - LESSER(last->value, reading->value);
        last->value = reading->value;
        charge(reader, event, sample);
    }
}

static void take_sample(struct perf_data_reader *reader, const struct event *event, uint64_t time)
{
    const struct sample_event *taken = &event->sample;
    const struct perf_event *source = &reader->file.events.items[taken->series];
    const struct perf_event_attr *attributes = &source->attributes;
    const struct address_space *space = perf_programs_space(&reader->programs, event->pid);
    struct sample sample = {.time_ns = time,
                            .weight = taken->weight ? taken->weight : 1,
                            .thread =
                                perf_programs_thread(&reader->programs, event->pid, event->tid),
                            .stack = stacks_intern_recorded(reader->stacks, space, &taken->state),
                            .count = 1};
    reader->has_kernel_samples |= taken->state.kernel_depth > 0;
    if (taken->reading_count && attributes->read_format & PERF_FORMAT_ID)
        charge_readings(reader, taken, sample);
    else
        charge(reader, source, sample);
}

/* perf finished writing after the last event, so this is never too early. */
static uint64_t unix_time_of(const struct perf_data_reader *reader, uint64_t time)
{
    uint64_t before_end =
        time && time < reader->survey.last_time ? reader->survey.last_time - time : 0;
    return reader->written_unix_ns > before_end
               ? reader->written_unix_ns - before_end + 10 * MILLISECOND
               : 0;
}

static void take_mapping(struct perf_data_reader *reader, struct event *event)
{
    struct map_event *map = &event->map;
    /* perf reads the ids when the run is over, from whatever has the path by then. */
    const struct perf_build_id *id = perf_file_build_id(&reader->file, map->path);
    if (id && !map->build_id_size && !perf_survey_saw_replaced(&reader->survey, map->path))
        memcpy(map->build_id, id->bytes, map->build_id_size = id->size);
    bool is_vouched = reader->input->options->sysroot;
    if (is_vouched)
        map->inode = 0;
    struct address_space *space = perf_programs_space(&reader->programs, event->pid);
    if (space->mappings.count < MOST_MAPPINGS)
        address_space_map(space,
                          modules_map(reader->modules, event->pid,
                                      is_vouched ? 0 : unix_time_of(reader, event->time), map));
}

static void take_event(struct perf_data_reader *reader, struct event *event)
{
    if (!reader->start_time)
        reader->start_time = event->time;
    uint64_t time = event->time - LESSER(event->time, reader->start_time);
    if (event->type == EVENT_SAMPLE)
        take_sample(reader, event, time);
    else if (event->type == EVENT_MAP)
        take_mapping(reader, event);
    else if (event->type == EVENT_WARNING)
        run_warn(reader->store, reader->run, "%s", event->name);
    else
        perf_programs_follow(&reader->programs, event, time);
}

static void deliver_up_to(struct perf_data_reader *reader, uint64_t time)
{
    event_queue_advance(reader->queue, time);
    for (struct event *event; (event = event_queue_take(reader->queue)); free(event))
        take_event(reader, event);
    reader->waiting_bytes = 0;
    naming_advance(reader->naming);
}

/* False for what has no bearing on any stack. */
static bool prepare(struct perf_data_reader *reader, struct perf_event_header header,
                    struct event *event)
{
    unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (event->type == EVENT_LOST)
        *(header.type == PERF_RECORD_LOST ? &reader->lost_records : &reader->lost_samples) +=
            event->lost.samples;
    if (event->type == EVENT_SAMPLE && mode > PERF_RECORD_MISC_USER) {
        reader->has_guest_samples = true;
        event->sample.state = (struct thread_state){0};
    }
    if (event->type == EVENT_MAP)
        return mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    return event->type != EVENT_LOST && event->type != EVENT_SWITCH;
}

static struct error *take_record(void *context, struct cursor record)
{
    struct perf_data_reader *reader = context;
    struct perf_event_header header = perf_header_of(record);
    if (header.type == RECORD_END_OF_ROUND) {
        /* Rings are drained in turn, so only what precedes the round before is sure to be here. */
        deliver_up_to(reader, reader->last_round_time);
        reader->last_round_time = reader->latest_time;
    }
    if (header.type >= RECORD_ATTRIBUTES)
        return NULL;
    AUTO_FREE struct event *event = NULL;
    TRY(perf_file_decode(&reader->file, record, &event));
    if (!event || !prepare(reader, header, event))
        return NULL;
    reader->latest_time = GREATER(reader->latest_time, event->time);
    reader->waiting_bytes += sizeof *event + header.size;
    event_queue_push(reader->queue, TAKE(event));
    if (reader->waiting_bytes > MOST_WAITING_BYTES)
        deliver_up_to(reader, reader->latest_time);
    return NULL;
}

/* The program's words, where "--" shows them, and otherwise perf's. */
static char *command_of(struct perf_file *file)
{
    size_t first = 0;
    for (size_t i = file->command.count; i-- > 0;)
        first = strcmp(file->command.items[i], "--") == 0 ? i + 1 : first;
    vector_push(&file->command, NULL);
    return shell_words_join(file->command.items + first);
}

static uint32_t clock_frequency(const struct perf_data_reader *reader)
{
    metric_id cpu = metric_find(reader->store, METRIC_CPU);
    for (size_t i = 0; cpu && i < reader->measures.count; i++) {
        const struct perf_event_attr *attributes = &reader->file.events.items[i].attributes;
        if (measure_at(reader->store, reader->measures.items[i])->metric == cpu &&
            attributes->sample_period)
            return (uint32_t)(attributes->freq ? attributes->sample_freq
                                               : SECOND / attributes->sample_period);
    }
    return 0;
}

static void describe_run(struct perf_data_reader *reader)
{
    struct store *store = reader->store;
    struct perf_file *file = &reader->file;
    AUTO_FREE char *command = command_of(file);
    struct run run = {
        .command = text_intern(store, command),
        .host = text_intern(store, file->host ? file->host : ""),
        .machine = text_intern(store, file->machine ? file->machine : ""),
        .source = text_intern(store, "perf.data"),
        .wall_ns = reader->latest_time - LESSER(reader->start_time, reader->latest_time),
        /* Newer versions tell of one loss in both ways. */
        .lost_samples = GREATER(reader->lost_records, reader->lost_samples),
        .frequency = clock_frequency(reader),
        .cores = file->cores,
        .has_times = reader->latest_time > 0,
        .has_kernel_frames = reader->has_kernel_samples && modules_kernel(reader->modules),
        .finished = true};
    *run_edit(store, reader->run) = run;
}

static void warn_of_gaps(const struct perf_data_reader *reader)
{
    bool has_callers = false, has_branches = false, samples_kernel = false;
    for (size_t i = 0; i < reader->measures.count; i++) {
        const struct perf_event_attr *attributes = &reader->file.events.items[i].attributes;
        if (!reader->measures.items[i])
            continue;
        has_callers |= attributes->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
        has_branches |= attributes->sample_type & PERF_SAMPLE_BRANCH_STACK;
        samples_kernel |= !attributes->exclude_kernel;
    }
    const struct {
        bool applies;
        const char *text;
    } gaps[] = {
        {reader->file.is_cut, "The file was cut short, or perf did not end in good order. What it "
                              "holds was read."},
        {!has_callers, "Samples have no callers unless perf record is given -g."},
        {!samples_kernel, "perf sampled only user code, so the kernel's share is missing."},
        {has_branches, "Branch records, and the stacks of --call-graph lbr, are not read."},
        {reader->survey.has_traces, "Hardware traces, such as Intel PT or Arm SPE, are not read."},
        {reader->survey.has_deferred_chains, "Deferred call chains are not read."},
        {reader->has_guest_samples, "Samples in a guest or a hypervisor have no names."},
        {reader->has_kernel_samples && !modules_kernel(reader->modules),
         "Kernel functions are named only on the machine that was recorded, until it restarts, "
         "and for a user who may read /proc/kallsyms."},
    };
    for (size_t i = 0; i < LENGTH(gaps); i++)
        if (gaps[i].applies)
            run_warn(reader->store, reader->run, "%s", gaps[i].text);
}

static struct error *prepare_reader(struct perf_data_reader *reader)
{
    const struct import_input *input = reader->input;
    TRY(perf_file_open(&reader->file, input->data, input->size));
    TRY(perf_survey_take(&reader->survey, &reader->file));
    if (reader->file.is_folder)
        return error_new("the folders of perf record --threads are not supported; the text of "
                         "perf script is");
    if (reader->file.is_stat)
        return error_new("it holds the counts of perf stat, and no samples");
    for (size_t i = 0; i < reader->file.events.count; i++)
        vector_push(&reader->measures, 0);
    reader->run = run_add(reader->store, &(struct run){0});
    reader->queue = event_queue_new();
    reader->programs = (struct perf_programs){.store = reader->store, .run = reader->run};
    reader->modules = modules_new(reader->store, reader->run, MODULES_RECORDED);
    reader->stacks = stacks_new(reader->store, reader->modules);
    reader->naming = naming_new(reader->store, reader->run, reader->modules);
    if (perf_survey_is_this_kernel(&reader->survey, reader->written_unix_ns))
        modules_assume_this_kernel(reader->modules);
    return modules_search(reader->modules, &(struct symbol_folders){input->options->symbols,
                                                                    input->options->sysroot});
}

static struct error *read_perf_data(const struct import_input *input, struct store *store)
{
    AUTO(reader_free)
    struct perf_data_reader reader = {
        .input = input, .store = store, .written_unix_ns = contents_written_unix_ns(input->path)};
    TRY(prepare_reader(&reader));
    TRY(perf_records_visit(&reader.file, take_record, &reader));
    deliver_up_to(&reader, UINT64_MAX);
    if (sample_end(store) == 1 && reader.survey.has_traces)
        return error_new(
            "it holds only a hardware trace; perf inject --itrace makes samples of it");
    if (sample_end(store) == 1 && reader.file.is_cut)
        return error_new("it is cut short at offset %zu, before its first sample", input->size);
    describe_run(&reader);
    warn_of_gaps(&reader);
    naming_finish(reader.naming);
    return NULL;
}

const struct importer importer_perf_data = {
    .name = "perf.data",
    .recognise = recognise,
    .read = read_perf_data,
};
