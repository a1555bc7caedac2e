/* The CPU profiles of gperftools: a header, counted stacks and a trailer in words of the program's
 * size, and then the text of /proc/self/maps. */
#include "base/clock.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "import/contents.h"
#include "import/importer.h"
#include "import/named_stacks.h"
#include "process/naming/renaming.h"
#include "process/procfs.h"
#include "process/stacks.h"
#include "unwind/table.h"

#include <inttypes.h>

enum {
    HEADER_WORDS = 5,
    MOST_FRAMES = 254, /* that gperftools keeps */
    MOST_MAPPINGS = 100000,
};

#define LONGEST_PERIOD_US (3600 * UINT64_C(1000000))

struct marker_range {
    struct address_range range;
    location_id location;
};

struct gperftools_reader {
    const struct import_input *input;
    struct store *store;
    size_t word;
    run_id run;
    uint64_t written_unix_ns; /* 0: not known */
    struct modules *modules;
    struct stacks *stacks;
    struct address_space space;
    struct VECTOR(struct marker_range) markers;
    char *program; /* its path where it ran */
};

static void reader_free(struct gperftools_reader *reader)
{
    free(reader->program);
    vector_free(&reader->markers);
    address_space_free(&reader->space);
    stacks_free(reader->stacks);
    modules_free(reader->modules);
}

static size_t word_size(const struct import_input *input)
{
    for (size_t word = sizeof(uint32_t); word <= sizeof(uint64_t); word *= 2) {
        struct cursor cursor = cursor_over(input->data, input->size);
        uint64_t header[HEADER_WORDS];
        for (size_t i = 0; i < HEADER_WORDS; i++)
            header[i] = cursor_unsigned(&cursor, word);
        if (!cursor.failed && header[0] == 0 && header[1] == 3 && header[2] == 0)
            return word;
    }
    return 0;
}

static bool recognise(const struct import_input *input)
{
    return word_size(input) != 0;
}

/* False at the trailer, and where the file was cut. */
static bool next_stack(struct cursor *cursor, size_t word, uint64_t *count, struct cursor *frames)
{
    *count = cursor_unsigned(cursor, word);
    uint64_t depth = cursor_unsigned(cursor, word);
    *frames = cursor_slice(cursor, LESSER(depth, UINT32_MAX) * word);
    struct cursor first = *frames;
    return !cursor->failed && (*count != 0 || depth != 1 || cursor_unsigned(&first, word) != 0);
}

/* libprofiler gives dwell's own markers a mapping each. */
static bool add_marker(struct gperftools_reader *reader, const struct map_event *map)
{
    static const char *const names[] = {MARKER_TRUNCATED, MARKER_INFERRED, MARKER_KERNEL,
                                        MARKER_UNSAMPLED, MARKER_NO_STACK, MARKER_UNKNOWN};
    for (size_t i = 0; i < LENGTH(names) && reader->markers.count < LENGTH(names); i++)
        if (strcmp(map->path, names[i]) == 0) {
            vector_push(&reader->markers,
                        (struct marker_range){{map->start, map->end},
                                              location_of_marker(reader->store, names[i])});
            return true;
        }
    return false;
}

/* The format has no build ids. A file is believed if it has the inode that ran and is older than
 * the profile, or if the user vouches for it. */
static void add_mapping(struct gperftools_reader *reader, struct map_event map)
{
    const struct import_options *options = reader->input->options;
    bool is_named = options->program && reader->program && strcmp(map.path, reader->program) == 0;
    bool is_vouched = is_named || options->sysroot;
    if (is_named)
        map.path = options->program;
    if (is_vouched)
        map.inode = 0;
    uint64_t time = is_vouched ? 0 : reader->written_unix_ns;
    address_space_map(&reader->space, modules_map(reader->modules, 0, time, &map));
}

static bool is_library(const char *path)
{
    return text_ends_with(path, ".so") || strstr(path_base(path), ".so.");
}

static void find_program(struct gperftools_reader *reader, struct cursor text)
{
    const char *named = reader->input->options->program;
    AUTO(lines_free) struct lines lines = lines_over(text.at, cursor_left(&text));
    struct maps_line parsed;
    for (const char *line; (line = lines_next(&lines));) {
        if (!procfs_parse_maps_line(line, &parsed) || !parsed.executable || !*parsed.map.path ||
            *parsed.map.path == '[')
            continue;
        const char *path = parsed.map.path;
        if ((!reader->program && !is_library(path)) ||
            (named && strcmp(path_base(named), path_base(path)) == 0)) {
            free(reader->program);
            reader->program = xstrdup(path);
        }
    }
}

static struct error *read_mappings(struct gperftools_reader *reader, struct cursor text)
{
    AUTO(lines_free) struct lines lines = lines_over(text.at, cursor_left(&text));
    struct maps_line parsed;
    size_t count = 0;
    for (const char *line; (line = lines_next(&lines));) {
        if (!procfs_parse_maps_line(line, &parsed) || add_marker(reader, &parsed.map) ||
            !parsed.executable)
            continue;
        if (++count > MOST_MAPPINGS)
            return error_new("it has more than %d executable mappings", MOST_MAPPINGS);
        add_mapping(reader, parsed.map);
    }
    return NULL;
}

static location_id marker_at(const struct gperftools_reader *reader, uint64_t address)
{
    vector_for_each (marker, &reader->markers)
        if (range_holds(marker->range, address))
            return marker->location;
    return 0;
}

/* gperftools does not say where its walk gave up, but unwind tables say where a stack begins. */
static bool is_cut(const struct gperftools_reader *reader, uint64_t outermost, size_t depth)
{
    const struct mapping *mapping = address_space_code(&reader->space, outermost - (depth > 1));
    if (!mapping)
        return !marker_at(reader, outermost);
    if (!mapping->module->rules)
        return depth >= MOST_FRAMES - 2;
    enum rule_kind kind =
        unwind_rule_at(mapping->module->rules, outermost - mapping->bias, depth > 1)->kind;
    return kind != RULE_ROOT && kind != RULE_FORKED;
}

static stack_id intern_stack(struct gperftools_reader *reader, struct cursor words)
{
    AUTO(vector_free) struct VECTOR(uint64_t) frames = {0};
    for (size_t i = 0; cursor_left(&words); i++) {
        uint64_t address = cursor_unsigned(&words, reader->word);
        /* A walk through the signal's frame meets the interrupted address once more. */
        if (i != 1 || address != frames.items[0])
            vector_push(&frames, address);
    }
    stack_id stack = 0;
    if (!frames.count || is_cut(reader, *vector_last(&frames), frames.count))
        stack = stack_push_marker(reader->store, 0, MARKER_TRUNCATED);
    for (size_t i = frames.count; i-- > 0;) {
        location_id location = marker_at(reader, frames.items[i]);
        if (!location)
            location = stacks_location(reader->stacks, &reader->space, frames.items[i], i > 0);
        stack = stack_push(reader->store, stack, location);
    }
    return stack;
}

static struct error *read_stacks(struct gperftools_reader *reader, struct cursor cursor,
                                 uint64_t period_ns)
{
    struct store *store = reader->store;
    const char *name = reader->program ? path_base(reader->program) : "";
    struct sample sample = {.thread = only_thread(store, reader->run, name),
                            .measure = measure_of_cpu(store)};
    struct cursor frames;
    for (uint64_t count; next_stack(&cursor, reader->word, &count, &frames);) {
        if (count > UINT32_MAX || __builtin_mul_overflow(count, period_ns, &sample.weight))
            return error_new("a stack's count of %" PRIu64 " is more than any run can give", count);
        if (!count)
            continue;
        sample.count = (uint32_t)count;
        sample.stack = intern_stack(reader, frames);
        sample_add(store, &sample);
    }
    return NULL;
}

static void warn_of_newer_program(const struct gperftools_reader *reader)
{
    const char *named = reader->input->options->program;
    if (named && reader->written_unix_ns &&
        contents_written_unix_ns(named) > reader->written_unix_ns)
        run_warn(reader->store, reader->run,
                 "%s is newer than the profile. If it was built again, the names are wrong.",
                 named);
}

static struct error *read_gperftools(const struct import_input *input, struct store *store)
{
    AUTO(reader_free)
    struct gperftools_reader reader = {.input = input,
                                       .store = store,
                                       .word = word_size(input),
                                       .written_unix_ns = contents_written_unix_ns(input->path)};
    struct cursor stacks = cursor_over(input->data, input->size), frames;
    cursor_bytes(&stacks, 3 * reader.word);
    uint64_t period_us = cursor_unsigned(&stacks, reader.word);
    cursor_bytes(&stacks, reader.word);
    if (!period_us || period_us > LONGEST_PERIOD_US)
        return error_new("its sampling period of %" PRIu64 " microseconds cannot be", period_us);

    struct cursor text = stacks;
    for (uint64_t count; next_stack(&text, reader.word, &count, &frames);)
        continue;
    find_program(&reader, text);
    struct run run = {.command = text_intern(store, reader.program ? reader.program : ""),
                      .source = text_intern(store, "gperftools"),
                      .frequency = (uint32_t)(SECOND / MICROSECOND / period_us),
                      .finished = true};
    reader.run = run_add(store, &run);
    if (text.failed)
        run_warn(
            store, reader.run,
            "The file ends before its list of mappings, so no address can be named. gperftools "
            "writes that list only when the program exits or calls ProfilerStop.");

    reader.modules = modules_new(store, reader.run, MODULES_RECORDED);
    reader.stacks = stacks_new(store, reader.modules);
    TRY(modules_search(reader.modules,
                       &(struct symbol_folders){input->options->symbols, input->options->sysroot}));
    TRY(read_mappings(&reader, text));
    TRY(read_stacks(&reader, stacks, period_us * MICROSECOND));
    warn_of_newer_program(&reader);
    return NULL;
}

const struct importer importer_gperftools = {
    .name = "gperftools",
    .recognise = recognise,
    .read = read_gperftools,
};
