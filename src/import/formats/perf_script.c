/* The text of `perf script`: for each sample a header line, then a line for each frame. */
#include "base/system/file.h"
#include "base/text/lines.h"
#include "import/importer.h"
#include "import/named_stacks.h"
#include "import/perf/event_names.h"
#include "import/perf/script_lines.h"

#define OTHER_RECORD "PERF_RECORD_"

enum {
    LONGEST_THREAD_NAME = 15,
    BYTES_TO_RECOGNISE = 1 << 20,
    LINES_TO_RECOGNISE = 20,
    MOST_EVENTS = 1024,
};

struct interned_frame {
    uint64_t address;
    text_id symbol, file;
    module_id module;
    uint32_t line;
    bool is_inlined, is_unmapped;
};

struct perf_script_reader {
    struct store *store;
    run_id run;
    struct event_names events;
    struct map processes, threads; /* by pid, and by pid and tid */
    struct map functions;          /* by module and symbol */
    uint64_t first_ns, last_ns;

    struct sample sample;                        /* the one being read, if it has a thread */
    struct VECTOR(struct interned_frame) frames; /* its leaf first */
    bool has_stack;                              /* otherwise its header gave the one frame */
    bool lacks_times, lacks_pids, lacks_stacks;
};

static void reader_free(struct perf_script_reader *reader)
{
    event_names_free(&reader->events);
    map_free(&reader->processes);
    map_free(&reader->threads);
    map_free(&reader->functions);
    vector_free(&reader->frames);
}

/* Comments start with '#' and other records with PERF_RECORD_, but so may the name of a thread. */
static bool says_nothing(const char *line)
{
    const char *text = line + strspn(line, " \t");
    if (*text && *text != '#' && !strstr(text, OTHER_RECORD))
        return false;
    AUTO_FREE char *copy = xstrdup(line);
    struct script_header header;
    struct script_frame frame;
    if (*line == '\t')
        return !script_frame_parse(copy, &frame);
    return !script_header_parse(copy, &header) || !(header.has_time || header.tid) ||
           strlen(header.command) > LONGEST_THREAD_NAME ||
           text_starts_with(header.event ?: text_trim(header.rest), OTHER_RECORD);
}

static bool recognise(const struct import_input *input)
{
    size_t size = LESSER(input->size, BYTES_TO_RECOGNISE), seen = 0;
    AUTO(lines_free) struct lines lines = lines_over(input->data, size);
    struct script_header header;
    struct script_frame frame;
    bool follows_header = false;
    for (char *line; seen < LINES_TO_RECOGNISE && (line = lines_next(&lines));) {
        if (strlen(line) != lines.line.size)
            return false;
        if (says_nothing(line))
            continue;
        if (follows_header && (*line == '\t' || *line == ' ') && script_frame_parse(line, &frame))
            return true;
        follows_header = script_header_parse(line, &header);
        if (follows_header && header.has_time && header.event)
            return true;
        seen++;
    }
    return false;
}

static function_id function_of(struct store *store, const struct interned_frame *frame,
                               module_id module)
{
    if (frame->symbol || !module)
        return function_of_symbol(
            store, module, frame->symbol ? text_at(store, frame->symbol) : MARKER_UNKNOWN, NULL, 0);
    /* The text does not say where nameless functions begin, so a module's count as one. */
    const char *file = path_base(text_at(store, module_at(store, module)->path));
    AUTO_FREE char *name = *file == '[' ? xstrdup(file) : xformat("[%s]", file);
    return function_intern(store, &(struct function){.name = text_intern(store, name),
                                                     .module = module,
                                                     .kind = FUNCTION_UNNAMED});
}

static void finish_sample(struct perf_script_reader *reader)
{
    if (!reader->sample.thread)
        return;
    struct named_stack stack = {.store = reader->store};
    const struct interned_frame *frames = reader->frames.items;
    size_t count = reader->frames.count;
    while (count > 1 && frames[count - 1].is_unmapped)
        count--;
    reader->lacks_stacks |= !reader->has_stack;
    if (!reader->has_stack || count < reader->frames.count)
        named_stack_mark(&stack, MARKER_TRUNCATED);
    module_id module = 0;
    for (size_t i = count; i-- > 0;) {
        /* perf also calls a function inlined when its symbol has another name. */
        bool is_inlined =
            frames[i].is_inlined && i + 1 < count && frames[i + 1].address == frames[i].address;
        module = is_inlined ? module : frames[i].module;
        struct map_entry *function =
            map_insert(&reader->functions, map_key_pair(module, frames[i].symbol));
        if (!function->value)
            function->value = function_of(reader->store, &frames[i], module);
        named_stack_add(&stack,
                        (struct site){.function = (function_id)function->value,
                                      .file = frames[i].file,
                                      .line = frames[i].line},
                        is_inlined);
    }
    reader->sample.stack = named_stack_finish(&stack);
    sample_add(reader->store, &reader->sample);
    reader->frames.count = 0;
    reader->has_stack = false;
}

static void add_frame(struct perf_script_reader *reader, const struct script_frame *frame)
{
    vector_push(&reader->frames,
                (struct interned_frame){.address = frame->address,
                                        .symbol = text_intern(reader->store, frame->symbol),
                                        .module = module_named(reader->store, frame->module, ""),
                                        .is_inlined = frame->is_inlined,
                                        .is_unmapped = frame->is_unmapped});
}

/* With -F +srcline, a frame is followed by FILE:LINE, and that line says whether it is inlined. */
static void add_source_line(struct perf_script_reader *reader, char *line)
{
    struct interned_frame *frame = vector_last(&reader->frames);
    line = text_trim(line);
    if (text_ends_with(line, " (inlined)")) {
        frame->is_inlined = true;
        line[strlen(line) - strlen(" (inlined)")] = '\0';
    }
    char *colon = strrchr(line, ':');
    frame->line = colon ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
    if (frame->line)
        frame->file = text_intern_bytes(reader->store, line, (size_t)(colon - line));
}

static thread_id thread_of(struct perf_script_reader *reader, const struct script_header *header)
{
    struct store *store = reader->store;
    text_id name = text_intern(store, header->command);
    /* Without ids, only its name tells a thread from the others. */
    uint64_t key = map_key_pair(header->pid, header->tid ? header->tid : name);
    struct map_entry *process = map_insert(&reader->processes, header->tid ? header->pid : ~key);
    if (!process->value)
        process->value = process_add(
            store, &(struct process){.run = reader->run, .pid = header->pid, .name = name});
    struct map_entry *thread = map_insert(&reader->threads, key);
    if (!thread->value)
        thread->value = thread_add(
            store, &(struct thread){.process = (process_id)process->value, .tid = header->tid});
    if (thread_at(store, (thread_id)thread->value)->name != name) {
        thread_edit(store, (thread_id)thread->value)->name = name;
        if (header->pid == header->tid)
            process_edit(store, (process_id)process->value)->name = name;
    }
    return (thread_id)thread->value;
}

static struct error *begin_sample(struct perf_script_reader *reader,
                                  const struct script_header *header)
{
    finish_sample(reader);
    struct store *store = reader->store;
    if (sample_end(store) == 1)
        reader->first_ns = header->time_ns;
    reader->last_ns = GREATER(reader->last_ns, header->time_ns);
    reader->lacks_times |= !header->has_time;
    reader->lacks_pids |= !header->has_pid;
    /* Without its period, a tick of a clock says nothing of time. */
    bool is_counted = !header->event || (!header->has_period && strstr(header->event, "-clock"));
    const char *event = !is_counted ? header->event : header->has_period ? "events" : "samples";
    reader->sample =
        (struct sample){.time_ns = header->time_ns - LESSER(header->time_ns, reader->first_ns),
                        .weight = header->has_period ? header->period : 1,
                        .thread = thread_of(reader, header),
                        .measure = event_names_measure(&reader->events, store, event),
                        .count = 1};
    struct script_frame frame;
    if (script_frame_parse(header->rest, &frame))
        add_frame(reader, &frame);
    return reader->events.measures.count > MOST_EVENTS
               ? error_new("there are more than %d events", MOST_EVENTS)
               : NULL;
}

static struct error *read_line(struct perf_script_reader *reader, char *line)
{
    struct script_header header;
    struct script_frame frame;
    if (*line != '\t' && script_header_parse(line, &header))
        return begin_sample(reader, &header);
    bool is_indented = *line == '\t' || *line == ' ';
    if (reader->sample.thread && script_frame_parse(line, &frame)) {
        if (!reader->has_stack)
            reader->frames.count = 0;
        reader->has_stack = true;
        add_frame(reader, &frame);
    } else if (is_indented && reader->frames.count && strpbrk(line, ":[+")) {
        add_source_line(reader, line);
    } else {
        return error_new("it is neither the header of a sample nor one of its frames");
    }
    return reader->frames.count > MOST_IMPORTED_FRAMES
               ? error_new("the stack is deeper than the limit of %d frames", MOST_IMPORTED_FRAMES)
               : NULL;
}

static void describe_run(const struct perf_script_reader *reader)
{
    struct store *store = reader->store;
    struct run *run = run_edit(store, reader->run);
    run->has_times = !reader->lacks_times;
    run->wall_ns = run->has_times ? reader->last_ns - reader->first_ns : 0;
    table_for_each (module, module, store)
        run->has_kernel_frames |= module->kind == MODULE_KERNEL;
    if (reader->lacks_stacks)
        run_warn(store, reader->run, "Samples have no callers unless perf record is given -g.");
    if (reader->lacks_pids && reader->threads.count > 1)
        run_warn(store, reader->run,
                 "Each thread is shown as a process, since the text has no process ids. "
                 "perf script -F +pid prints them.");
}

static struct error *read_perf_script(const struct import_input *input, struct store *store)
{
    struct run run = {
        .source = text_intern(store, "perf script"), .lacks_lives = true, .finished = true};
    AUTO(reader_free)
    struct perf_script_reader reader = {.store = store, .run = run_add(store, &run)};
    AUTO(lines_free) struct lines lines = lines_over(input->data, input->size);
    for (char *line; (line = lines_next(&lines));) {
        if (lines.line.size > LONGEST_IMPORTED_NAME)
            return error_new("line %zu: it is longer than the limit of %d bytes", lines.number,
                             LONGEST_IMPORTED_NAME);
        if (!says_nothing(line))
            TRY(error_wrap(read_line(&reader, line), "line %zu", lines.number));
    }
    finish_sample(&reader);
    describe_run(&reader);
    return NULL;
}

const struct importer importer_perf_script = {
    .name = "perf script",
    .recognise = recognise,
    .read = read_perf_script,
};
