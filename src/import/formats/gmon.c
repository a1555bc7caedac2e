/* gmon.out, which a program built with -pg writes: a histogram of its own code, and counted calls.
 * It does not name the program, so that is told by how well a file's code fits. */
#include "arch/calling.h"
#include "base/clock.h"
#include "base/system/file.h"
#include "elf/symbols.h"
#include "import/contents.h"
#include "import/importer.h"
#include "import/named_stacks.h"
#include "process/modules.h"
#include "process/naming/sites.h"
#include "store/tables/calls/edge.h"
#include "unwind/table.h"

#include <dirent.h>

enum {
    HEADER_SIZE = 20,
    UNIT_SIZE = 16,
    TAG_HISTOGRAM = 0,
    TAG_ARC = 1,
    TAG_BLOCKS = 2,
    END_SLACK = 16,
    MOST_FILES_TRIED = 10000,
};

struct histogram {
    struct address_range range;
    uint32_t rate;
    struct cursor bins;
};

struct arc {
    uint64_t from, to;
    uint32_t count;
};

struct gmon {
    size_t word;
    struct VECTOR(struct histogram) histograms;
    struct VECTOR(struct arc) arcs;
    bool has_blocks;
};

static void gmon_free(struct gmon *gmon)
{
    vector_free(&gmon->histograms);
    vector_free(&gmon->arcs);
}

static bool recognise(const struct import_input *input)
{
    return input->size >= HEADER_SIZE && !memcmp(input->data, "gmon", 4) &&
           memchr(input->data + 4, 0, 4);
}

static struct error *read_record(struct cursor *cursor, struct gmon *gmon)
{
    uint8_t tag = cursor_u8(cursor);
    if (tag == TAG_BLOCKS) {
        cursor_bytes(cursor, cursor_u32(cursor) * (2 * gmon->word));
        gmon->has_blocks = true;
    } else if (tag == TAG_HISTOGRAM || tag == TAG_ARC) {
        uint64_t first = cursor_unsigned(cursor, gmon->word);
        uint64_t second = cursor_unsigned(cursor, gmon->word), count = cursor_u32(cursor);
        if (tag == TAG_ARC) {
            vector_push(&gmon->arcs, (struct arc){first, second, (uint32_t)count});
        } else {
            uint32_t rate = cursor_u32(cursor);
            cursor_bytes(cursor, UNIT_SIZE);
            if (!cursor->failed && (!rate || first >= second))
                return error_new("a histogram has no rate or no range");
            vector_push(&gmon->histograms,
                        (struct histogram){{first, second}, rate, cursor_slice(cursor, 2 * count)});
        }
    } else {
        return error_new("a record has the unknown tag %u", tag);
    }
    return cursor->failed ? error_new("the file ends inside a record") : NULL;
}

static struct error *parse(const struct import_input *input, struct gmon *gmon)
{
    struct cursor cursor = cursor_over(input->data, input->size);
    if (cursor_u64(&cursor) >> 32 != 1)
        return error_new("only version 1 of gmon.out, from a little-endian machine, is supported");
    cursor_bytes(&cursor, HEADER_SIZE - sizeof(uint64_t));
    /* Only the place of the histogram's unit shows the size of an address. */
    struct cursor unit = cursor;
    cursor_bytes(&unit, 1 + 4 * sizeof(uint32_t));
    gmon->word = strcmp(cursor_text(&unit), "seconds") == 0 ? sizeof(uint32_t) : sizeof(uint64_t);
    while (cursor_left(&cursor)) {
        size_t offset = (size_t)(cursor.at - input->data);
        TRY(error_wrap(read_record(&cursor, gmon), "offset %zu", offset));
    }
    return gmon->histograms.count ? NULL
                                  : error_new("it looks like gmon.out, but has no histogram");
}

/* The histogram ends where the program's code does, and each arc ends after a call of mcount. */
static bool fits(const struct gmon *gmon, struct elf_module *program)
{
    struct code_view code = module_code_view(program);
    const struct convention *convention = convention_of(code.machine);
    uint64_t end = gmon->histograms.items[0].range.end;
    struct elf_symbol function;
    if (!convention || convention->word != gmon->word || !elf_is_code(program, end - END_SLACK) ||
        (elf_function_at(program, end + END_SLACK, &function) && function.range.start < end))
        return false;
    vector_for_each (arc, &gmon->arcs)
        if (!follows_call(&code, arc->to))
            return false;
    return gmon->arcs.count || !elf_is_code(program, end + END_SLACK);
}

static struct elf_module *open_fitting(const struct gmon *gmon, const char *path)
{
    AUTO(auto_elf_module) struct elf_module *program = NULL;
    if (elf_has_magic(path))
        error_free(elf_module_open(path, &program));
    return program && fits(gmon, program) ? TAKE(program) : NULL;
}

/* A file that is newer than the profile may fit and yet have been built from other source. */
static struct error *seek_program(const struct import_input *input, const struct gmon *gmon,
                                  struct elf_module **found)
{
    AUTO_FREE char *folder =
        xformat("%.*s.", (int)(path_base(input->path) - input->path), input->path);
    uint64_t written = contents_written_unix_ns(input->path);
    DIR *listing = written ? opendir(folder) : NULL;
    size_t tried = 0;
    bool is_unique = true;
    for (struct dirent *entry;
         listing && tried++ < MOST_FILES_TRIED && (entry = readdir(listing));) {
        AUTO_FREE char *path = xformat("%s/%s", folder, entry->d_name);
        AUTO(auto_elf_module)
        struct elf_module *program =
            contents_written_unix_ns(path) <= written ? open_fitting(gmon, path) : NULL;
        if (program && !*found)
            *found = TAKE(program);
        else if (program)
            is_unique &= elf_module_identity(program)->inode == elf_module_identity(*found)->inode;
    }
    if (listing)
        closedir(listing);
    if (*found && is_unique)
        return NULL;
    return error_new("gmon.out does not name its program, and %s beside it fits. Name the program "
                     "first: dwell report PROGRAM %s",
                     *found ? "more than one file" : "no older file", input->path);
}

static struct error *find_program(const struct import_input *input, const struct gmon *gmon,
                                  struct elf_module **found)
{
    const char *named = input->options->program;
    if (!named)
        return seek_program(input, gmon, found);
    *found = open_fitting(gmon, named);
    return *found ? NULL : error_new("%s is not the build that wrote this profile", named);
}

struct gmon_reader {
    struct store *store;
    struct elf_module *program;
    module_id module;
    run_id run;
};

static location_id locate(const struct gmon_reader *reader, uint64_t address, bool is_call)
{
    return location_intern(reader->store, &(struct location){.address = address - is_call,
                                                             .module = reader->module,
                                                             .is_call = is_call});
}

/* A bin is a few bytes wide, and may reach into the padding between functions. */
static uint64_t address_in_bin(const struct gmon_reader *reader, uint64_t start, uint64_t end)
{
    struct elf_symbol function;
    uint64_t middle = start + (end - start) / 2;
    if (elf_function_at(reader->program, middle, &function))
        return middle;
    return elf_function_at(reader->program, start, &function) ? start : GREATER(start + 1, end) - 1;
}

static void add_histogram(const struct gmon_reader *reader, struct histogram histogram,
                          thread_id thread)
{
    struct store *store = reader->store;
    stack_id root = stack_push_marker(store, 0, MARKER_TRUNCATED);
    size_t bins = cursor_left(&histogram.bins) / 2;
    unsigned __int128 width = histogram.range.end - histogram.range.start;
    for (size_t i = 0; i < bins; i++) {
        uint16_t count = cursor_u16(&histogram.bins);
        if (!count)
            continue;
        uint64_t start = histogram.range.start + (uint64_t)((width * i + bins - 1) / bins);
        uint64_t end = histogram.range.start + (uint64_t)((width * (i + 1) + bins - 1) / bins);
        location_id location = locate(reader, address_in_bin(reader, start, end), false);
        sample_add(store, &(struct sample){.weight = count * SECOND / histogram.rate,
                                           .thread = thread,
                                           .stack = stack_push(store, root, location),
                                           .measure = measure_of_cpu(store),
                                           .count = count});
    }
}

/* glibc rounds a return address down by up to two words, perhaps into the function before. */
static uint64_t return_address_of(const struct gmon_reader *reader, const struct arc *arc,
                                  size_t word)
{
    struct code_view code = module_code_view(reader->program);
    struct elf_symbol callee = {0};
    elf_function_at(reader->program, arc->to - 1, &callee);
    uint64_t any_call = 0;
    for (uint64_t address = arc->from; address - arc->from < 2 * word; address++) {
        if (callee.range.start && direct_callee_before(&code, address) == callee.range.start)
            return address;
        if (!any_call && follows_call(&code, address))
            any_call = address;
    }
    return any_call;
}

static void add_arcs(const struct gmon_reader *reader, const struct gmon *gmon)
{
    struct store *store = reader->store;
    struct symbolizer *symbolizer = symbolizer_new(reader->program);
    vector_for_each (arc, &gmon->arcs) {
        uint64_t from = return_address_of(reader, arc, gmon->word);
        site_id site =
            site_of_place(store, reader->module, symbolizer_place(symbolizer, arc->to - 1));
        edge_add(store, &(struct edge){reader->run, from ? locate(reader, from, true) : 0,
                                       site_outer_function(store, site),
                                       metric_named(store, METRIC_CALLS, UNIT_COUNT, QUALITY_EXACT),
                                       arc->count});
    }
    symbolizer_free(symbolizer);
}

static struct error *read_gmon(const struct import_input *input, struct store *store)
{
    AUTO(gmon_free) struct gmon gmon = {0};
    AUTO(auto_elf_module) struct elf_module *program = NULL;
    TRY(parse(input, &gmon));
    TRY(find_program(input, &gmon, &program));
    AUTO_FREE char *resolved = realpath(elf_module_path(program), NULL);
    const char *path = resolved ? resolved : elf_module_path(program);
    struct run run = {.command = text_intern(store, path),
                      .source = text_intern(store, "gmon"),
                      .frequency = gmon.histograms.items[0].rate,
                      .finished = true};
    struct gmon_reader reader = {store, program,
                                 module_row_of_file(store, MODULE_FILE, path, program),
                                 run_add(store, &run)};
    thread_id thread = only_thread(store, reader.run, path_base(path));
    vector_for_each (histogram, &gmon.histograms)
        add_histogram(&reader, *histogram, thread);
    add_arcs(&reader, &gmon);
    run_warn(store, reader.run,
             "gmon.out has no stacks, so a function's total is only its own time. Time in shared "
             "libraries and in the kernel is missing.");
    if (gmon.has_blocks)
        run_warn(store, reader.run, "Its counts of basic blocks are not read.");
    return NULL;
}

const struct importer importer_gmon = {
    .name = "gmon",
    .recognise = recognise,
    .read = read_gmon,
};
