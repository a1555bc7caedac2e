/* pprof's profiles, as Go, many other runtimes and dwell itself write them. */
#include "base/buffer.h"
#include "base/clock.h"
#include "base/string_map.h"
#include "import/importer.h"
#include "import/named_stacks.h"
#include "import/pprof_wire.h"
#include "symbols/demangle.h"

#include <inttypes.h>

enum {
    MOST_COLUMNS = 256,
    MOST_NAMED_LABELS = 8,
    NO_COLUMN = -1,
};

struct pprof_column {
    metric_id metric; /* 0: it only counts the samples of another column */
    uint64_t scale, total;
};

/* What a sample's labels say. */
struct labels {
    text_id process, thread, host, object;
    uint64_t pid, tid, run, rank, has_rank;
    enum wait_kind wait;
};

struct pprof_reader {
    struct store *store;
    Pprof__Profile *profile;
    struct VECTOR(text_id) texts;
    struct VECTOR(struct pprof_column) columns;
    ptrdiff_t counts, counted; /* the column of "samples", and the one whose samples they are */
    struct map mappings, functions, locations; /* by id: the entry, and for the last its row */
    struct string_map runs, processes, threads;
    struct map unread_labels;
    bool lacks_text;
};

static void reader_free(struct pprof_reader *reader)
{
    pprof_wire_free(&reader->profile);
    vector_free(&reader->texts);
    vector_free(&reader->columns);
    struct map *maps[] = {&reader->mappings, &reader->functions, &reader->locations,

                          &reader->unread_labels};
    for (size_t i = 0; i < LENGTH(maps); i++)
        map_free(maps[i]);
    string_map_free(&reader->runs);
    string_map_free(&reader->processes);
    string_map_free(&reader->threads);
}

static bool recognise(const struct import_input *input)
{
    return pprof_wire_recognise(input->data, input->size);
}

static text_id text_id_of(struct pprof_reader *reader, int64_t index)
{
    bool is_there = (uint64_t)index < reader->texts.count;
    reader->lacks_text |= !is_there;
    return is_there ? reader->texts.items[index] : 0;
}

static const char *text_of(struct pprof_reader *reader, int64_t index)
{
    return text_at(reader->store, text_id_of(reader, index));
}

static uint64_t nanoseconds_in(const char *unit)
{
    static const char *const names[][2] = {
        {"nanoseconds", "ns"}, {"microseconds", "us"}, {"milliseconds", "ms"}, {"seconds", "s"}};
    uint64_t scale = 1;
    for (size_t i = 0; i < LENGTH(names); i++, scale *= 1000)
        if (!strcmp(unit, names[i][0]) || !strcmp(unit, names[i][1]))
            return scale;
    return 0;
}

/* The CPU time that one sample stands for, or 0. */
static uint64_t cpu_period_ns(struct pprof_reader *reader)
{
    const Pprof__ValueType *type = reader->profile->period_type;
    if (!type || strcmp(text_of(reader, type->type), METRIC_CPU) != 0 ||
        (uint64_t)reader->profile->period > UINT32_MAX)
        return 0;
    return (uint64_t)reader->profile->period * nanoseconds_in(text_of(reader, type->unit));
}

static ptrdiff_t column_named(struct pprof_reader *reader, const char *name)
{
    for (size_t i = 0; i < reader->profile->n_sample_type; i++)
        if (!strcmp(text_of(reader, reader->profile->sample_type[i]->type), name))
            return (ptrdiff_t)i;
    return NO_COLUMN;
}

static struct error *describe_column(struct pprof_reader *reader, ptrdiff_t index)
{
    const Pprof__ValueType *type = reader->profile->sample_type[index];
    const char *name = text_of(reader, type->type), *unit = text_of(reader, type->unit);
    uint64_t scale = nanoseconds_in(unit);
    if (column_named(reader, name) != index)
        return error_new("it has two sample types named '%s'", name);
    if (index == reader->counts && index != reader->counted && reader->counted != NO_COLUMN)
        return NULL;
    if (index == reader->counts && index == reader->counted) {
        name = METRIC_CPU;
        scale = cpu_period_ns(reader);
    }
    enum metric_unit kind = scale                        ? UNIT_NANOSECONDS
                            : strcmp(unit, "bytes") == 0 ? UNIT_BYTES
                                                         : UNIT_COUNT;
    reader->columns.items[index] = (struct pprof_column){
        metric_named(reader->store, *name ? name : "value", kind, QUALITY_SAMPLED),
        scale ? scale : 1, 0};
    return NULL;
}

static struct error *read_columns(struct pprof_reader *reader)
{
    const Pprof__Profile *profile = reader->profile;
    if (!profile->n_sample_type || profile->n_sample_type > MOST_COLUMNS)
        return error_new("it has %zu sample types, where 1 to %d are allowed",
                         profile->n_sample_type, MOST_COLUMNS);
    for (size_t i = 0; i < profile->n_sample_type; i++)
        vector_push(&reader->columns, (struct pprof_column){0});
    reader->counts = column_named(reader, "samples");
    reader->counted = column_named(reader, METRIC_CPU);
    if (reader->counted == NO_COLUMN && cpu_period_ns(reader))
        reader->counted = reader->counts;
    /* The first metric is the default one, which pprof has last unless it is named. */
    ptrdiff_t chosen = column_named(reader, text_of(reader, profile->default_sample_type));
    TRY(describe_column(reader,
                        chosen == NO_COLUMN ? (ptrdiff_t)profile->n_sample_type - 1 : chosen));
    for (size_t i = 0; i < profile->n_sample_type; i++)
        TRY(describe_column(reader, (ptrdiff_t)i));
    return NULL;
}

static struct error *add_site(struct pprof_reader *reader, const Pprof__Line *line,
                              module_id module, site_id *site)
{
    const Pprof__Function *function = map_pointer(&reader->functions, line->function_id);
    if (!function)
        return error_new("there is no function %" PRIu64, line->function_id);
    const char *name = text_of(reader, function->name ? function->name : function->system_name);
    /* pprof takes the parameters and template arguments out of a name, and keeps the symbol. */
    const char *symbol = text_of(reader, function->system_name);
    name = symbol_is_mangled(symbol) ? symbol : *name ? name : MARKER_UNKNOWN;
    function_id row = (symbol_is_mangled(name) ? function_of_symbol : function_named)(
        reader->store, module, name, text_of(reader, function->filename),
        (uint32_t)function->start_line);
    *site = site_intern(reader->store,
                        &(struct site){row, text_id_of(reader, function->filename),
                                       (uint32_t)line->line, (uint32_t)line->column, *site});
    return NULL;
}

/* One that has no lines keeps its offset in the file, to be named by the mapping's build id. */
static struct error *add_location(struct pprof_reader *reader, const Pprof__Location *location)
{
    const Pprof__Mapping *mapping = map_pointer(&reader->mappings, location->mapping_id);
    struct location row = {0};
    if (mapping)
        row.module = module_named(reader->store, text_of(reader, mapping->filename),
                                  text_of(reader, mapping->build_id));
    if (row.module && !location->n_line)
        row.address = location->address - mapping->memory_start + mapping->file_offset;
    for (size_t i = location->n_line; i-- > 0;)
        TRY(add_site(reader, location->line[i], row.module, &row.site));
    map_insert(&reader->locations, location->id)->value = location_intern(reader->store, &row);
    return NULL;
}

static struct error *read_locations(struct pprof_reader *reader)
{
    const Pprof__Profile *profile = reader->profile;
    for (size_t i = 0; i < profile->n_mapping; i++)
        map_insert(&reader->mappings, profile->mapping[i]->id)->pointer = profile->mapping[i];
    for (size_t i = 0; i < profile->n_function; i++)
        map_insert(&reader->functions, profile->function[i]->id)->pointer = profile->function[i];
    for (size_t i = 0; i < profile->n_location; i++)
        TRY(error_wrap(add_location(reader, profile->location[i]), "location %" PRIu64,
                       profile->location[i]->id));
    return NULL;
}

static enum wait_kind wait_kind_named(const char *name)
{
    for (enum wait_kind kind = WAIT_UNKNOWN; kind < WAIT_KIND_COUNT; kind++)
        if (!strcmp(name, wait_kind_name(kind)))
            return kind;
    return WAIT_UNKNOWN;
}

static void read_label(struct pprof_reader *reader, const Pprof__Label *label,
                       struct labels *labels)
{
    const char *key = text_of(reader, label->key);
    text_id text = text_id_of(reader, label->str);
    uint64_t number = text ? strtoull(text_of(reader, label->str), NULL, 10) : (uint64_t)label->num;
    const struct {
        const char *key;
        text_id *text;
        uint64_t *number;
    } known[] = {{"process", &labels->process, NULL}, {"thread", &labels->thread, NULL},
                 {"host", &labels->host, NULL},       {"object", &labels->object, NULL},
                 {"pid", NULL, &labels->pid},         {"tid", NULL, &labels->tid},
                 {"run", NULL, &labels->run},         {"rank", NULL, &labels->rank}};
    labels->has_rank |= !strcmp(key, "rank");
    for (size_t i = 0; i < LENGTH(known); i++) {
        if (strcmp(key, known[i].key) != 0)
            continue;
        if (known[i].text)
            *known[i].text = text;
        else
            *known[i].number = number;
        return;
    }
    if (!strcmp(key, "wait"))
        labels->wait = wait_kind_named(text_at(reader->store, text));
    else if (reader->unread_labels.count < MOST_NAMED_LABELS)
        map_insert(&reader->unread_labels, text_id_of(reader, label->key));
}

static run_id add_run(struct pprof_reader *reader, const struct labels *labels)
{
    const Pprof__Profile *profile = reader->profile;
    uint64_t period_ns = cpu_period_ns(reader);
    /* The duration is that of the whole profile, so only the first run has it. */
    bool is_first = run_end(reader->store) == 1;
    struct run run = {
        .command = profile->n_mapping ? text_id_of(reader, profile->mapping[0]->filename) : 0,
        .host = labels->host,
        .source = text_intern(reader->store, "pprof"),
        .started_unix_ns = (uint64_t)GREATER(profile->time_nanos, 0),
        .wall_ns = is_first ? (uint64_t)GREATER(profile->duration_nanos, 0) : 0,
        .frequency = period_ns > MICROSECOND ? (uint32_t)(SECOND / period_ns) : 0,
        .rank = (uint32_t)labels->rank,
        .has_rank = labels->has_rank,
        .lacks_lives = true,
        .finished = true};
    return run_add(reader->store, &run);
}

static thread_id thread_of(struct pprof_reader *reader, const struct labels *labels)
{
    struct store *store = reader->store;
    struct string_key key = NUMBERS_KEY(labels->run, labels->rank, labels->host);
    struct map_entry *run = string_map_insert(&reader->runs, key);
    if (!run->value)
        run->value = add_run(reader, labels);
    key = NUMBERS_KEY(run->value, labels->pid, labels->process);
    struct map_entry *process = string_map_insert(&reader->processes, key);
    if (!process->value)
        process->value = process_add(store, &(struct process){.run = (run_id)run->value,
                                                              .pid = (uint32_t)labels->pid,
                                                              .name = labels->process});
    key = NUMBERS_KEY(process->value, labels->tid, labels->thread);
    struct map_entry *thread = string_map_insert(&reader->threads, key);
    if (!thread->value)
        thread->value = thread_add(store, &(struct thread){.process = (process_id)process->value,
                                                           .tid = (uint32_t)labels->tid,
                                                           .name = labels->thread});
    return (thread_id)thread->value;
}

static struct error *read_stack(struct pprof_reader *reader, const Pprof__Sample *sample,
                                stack_id *stack)
{
    if (sample->n_location_id > MOST_IMPORTED_FRAMES)
        return error_new("its stack is deeper than the limit of %d frames", MOST_IMPORTED_FRAMES);
    for (size_t i = sample->n_location_id; i-- > 0;) {
        location_id location = (location_id)map_value(&reader->locations, sample->location_id[i]);
        if (!location)
            return error_new("there is no location %" PRIu64, sample->location_id[i]);
        *stack = stack_push(reader->store, *stack, location);
    }
    if (!*stack)
        *stack = stack_push_marker(reader->store, 0, MARKER_TRUNCATED);
    return NULL;
}

static struct error *add_sample(struct pprof_reader *reader, const Pprof__Sample *sample)
{
    struct store *store = reader->store;
    if (sample->n_value != reader->columns.count)
        return error_new("it has %zu values for %zu types", sample->n_value, reader->columns.count);
    struct labels labels = {0};
    for (size_t i = 0; i < sample->n_label; i++)
        read_label(reader, sample->label[i], &labels);
    struct sample row = {.thread = thread_of(reader, &labels)};
    TRY(read_stack(reader, sample, &row.stack));
    for (size_t i = 0; i < sample->n_value; i++) {
        struct pprof_column *column = &reader->columns.items[i];
        if (sample->value[i] < 0)
            return error_new("a value is negative; dwell diff compares two profiles");
        if (__builtin_mul_overflow(sample->value[i], column->scale, &row.weight) ||
            __builtin_add_overflow(column->total, row.weight, &column->total))
            return error_new("the values add up to more than 64 bits hold");
        bool is_counted = (ptrdiff_t)i == reader->counted && reader->counts != NO_COLUMN;
        row.count = is_counted ? (uint32_t)LESSER(sample->value[reader->counts], UINT32_MAX) : 0;
        if (!row.weight)
            continue;
        struct measure measure = {.metric = column->metric};
        if (column->metric == metric_find(store, METRIC_WAIT))
            measure = (struct measure){column->metric, GREATER(labels.wait, WAIT_UNKNOWN),
                                       labels.object, .address = 0};
        row.measure = measure_intern(store, &measure);
        sample_add(store, &row);
    }
    return NULL;
}

static void warn_of_unread_parts(struct pprof_reader *reader)
{
    AUTO(buffer_free) struct buffer keys = {0};
    map_for_each (entry, &reader->unread_labels)
        buffer_printf(&keys, "%s%s", keys.size ? ", " : "",
                      text_at(reader->store, (text_id)entry->key));
    if (keys.size)
        run_warn(reader->store, 0, "These labels are not read: %s.", buffer_text(&keys));
    if (reader->profile->drop_frames)
        run_warn(reader->store, 0, "The frames that the profile asks to drop are kept.");
}

static struct error *read_pprof(const struct import_input *input, struct store *store)
{
    AUTO(reader_free) struct pprof_reader reader = {.store = store};
    TRY(pprof_wire_decode(input->data, input->size, &reader.profile));
    const Pprof__Profile *profile = reader.profile;
    for (size_t i = 0; i < profile->n_string_table; i++) {
        const ProtobufCBinaryData *text = &profile->string_table[i];
        vector_push(&reader.texts, text->len ? text_intern_bytes(store, text->data, text->len) : 0);
    }
    if (!reader.texts.count)
        return error_new("this pprof profile ends at offset %zu, before its names", input->size);
    TRY(read_columns(&reader));
    TRY(read_locations(&reader));
    for (size_t i = 0; i < profile->n_sample; i++)
        TRY(error_wrap(add_sample(&reader, profile->sample[i]), "sample %zu", i + 1));
    if (reader.lacks_text)
        return error_new("it refers to a name beyond the %zu that it holds", reader.texts.count);
    warn_of_unread_parts(&reader);
    return NULL;
}

const struct importer importer_pprof = {
    .name = "pprof",
    .lacks_signature = true,
    .recognise = recognise,
    .read = read_pprof,
};
