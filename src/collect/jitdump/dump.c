#include "collect/jitdump/dump.h"

#include "base/buffer.h"
#include "base/clock.h"

#define MAPPING_DELAY (10 * SECOND) /* code may be logged before it is made executable */
#define MAGIC 0x4a695444
#define PADDING_OF_V8 0xdeadbeef

enum {
    HEADER_SIZE = 40,
    RECORD_HEADER_SIZE = 16,
    LARGEST_RECORD = 1 << 24,
    FLAG_ARCH_TIMESTAMP = 1,
    PAGE_BITS = 14,
    /* V8 adds to the address of each line the ELF header that `perf inject` puts before code. */
    V8_LINE_SHIFT = 0x40,
    /* V8 11 frees a file's name before it writes it, so malloc has overwritten this much. */
    V8_SPOILT_BYTES = 16,
};

enum record_id {
    CODE_LOAD,
    CODE_MOVE,
    CODE_DEBUG_INFO,
};

struct jit_placements VECTOR(struct jit_placement);

static void place(struct jitdump *dump, struct jit_placement placement)
{
    uint64_t last = (placement.address + placement.code->size - 1) >> PAGE_BITS;
    for (uint64_t page = placement.address >> PAGE_BITS; page <= last; page++) {
        struct map_entry *entry = map_insert(&dump->placements_by_page, page);
        entry->pointer = entry->pointer ?: xcalloc(1, sizeof(struct jit_placements));
        vector_push((struct jit_placements *)entry->pointer, placement);
        dump->placed++;
    }
}

/* V8 ends a function's name with " FILE:LINE:COLUMN". NULL if this one does not. */
static char *file_in_name(const char *name)
{
    const char *start = strchr(name, ' '), *end = strrchr(name, ':');
    end = start && end > start ? memrchr(start, ':', (size_t)(end - start)) : NULL;
    return end ? xstrndup(start + 1, (size_t)(end - start - 1)) : NULL;
}

/* `likely` may be NULL, and `before` is the file of the line before. */
static const char *read_file_name(struct cursor *entries, const char *likely, const char *before)
{
    size_t size = likely ? strlen(likely) + 1 : 0, spoilt = LESSER(size - 1, V8_SPOILT_BYTES);
    if (likely && size <= cursor_left(entries) &&
        !memcmp(entries->at + spoilt, likely + spoilt, size - spoilt)) {
        cursor_bytes(entries, size);
        return likely;
    }
    const char *name = cursor_text(entries);
    return strcmp(name, "\xff") == 0 ? before : name;
}

static int compare_lines(const void *left, const void *right)
{
    return COMPARE(((const struct jit_line *)left)->offset,
                   ((const struct jit_line *)right)->offset);
}

/* Keeps none unless all of them make sense. */
static void read_lines(struct jitdump *dump, struct cursor entries, uint64_t address,
                       struct compiled_code *code)
{
    AUTO_FREE char *likely = dump->is_of_v8 ? file_in_name(code->name) : NULL;
    const char *file = "";
    for (uint64_t count = cursor_u64(&entries); count && !entries.failed; count--) {
        uint64_t offset = cursor_u64(&entries) - address - (dump->is_of_v8 ? V8_LINE_SHIFT : 0);
        uint32_t number = cursor_u32(&entries);
        cursor_bytes(&entries, 4); /* the discriminator */
        file = read_file_name(&entries, likely, file);
        if (offset > code->size || !*file)
            cursor_fail(&entries);
        if (!dump->files.count || strcmp(*vector_last(&dump->files), file) != 0)
            vector_push(&dump->files, xstrdup(file));
        vector_push(&code->lines,
                    (struct jit_line){(uint32_t)offset, number, *vector_last(&dump->files)});
    }
    if (entries.failed || cursor_left(&entries) >= sizeof(uint64_t))
        vector_free(&code->lines);
    vector_sort(&code->lines, compare_lines);
}

static void forget_lines(struct jitdump *dump, uint64_t address)
{
    struct buffer *record = map_pointer(&dump->line_records, address);
    if (record)
        buffer_free(record);
    free(record);
    map_remove(&dump->line_records, address);
}

static void keep_lines(struct jitdump *dump, struct cursor *record)
{
    uint64_t address = cursor_u64(record);
    forget_lines(dump, address);
    struct buffer *entries = xcalloc(1, sizeof *entries);
    buffer_append(entries, record->at, cursor_left(record));
    map_insert(&dump->line_records, address)->pointer = entries;
}

static void read_load(struct jitdump *dump, struct cursor *record, uint64_t time)
{
    cursor_bytes(record, 16); /* the process, the thread, and the address once more */
    uint64_t address = cursor_u64(record), size = cursor_u64(record), index = cursor_u64(record);
    const char *name = cursor_text(record);
    if (!size || size > LARGEST_RECORD || record->failed)
        return;
    struct compiled_code *code = xcalloc(1, sizeof *code);
    *code = (struct compiled_code){xstrdup(name), .size = (uint32_t)size};
    memcpy(code->head, record->at, LESSER(cursor_left(record), sizeof code->head));
    const struct buffer *entries = map_pointer(&dump->line_records, address);
    if (entries)
        read_lines(dump, cursor_over(entries->data, entries->size), address, code);
    forget_lines(dump, address);
    vector_push(&dump->functions, code);
    map_insert(&dump->by_index, index)->pointer = code;
    place(dump, (struct jit_placement){time, address, code});
}

static void read_move(struct jitdump *dump, struct cursor *record, uint64_t time)
{
    cursor_bytes(record, 24); /* the process, the thread, the new address, and the old */
    uint64_t address = cursor_u64(record);
    cursor_bytes(record, 8); /* the size, which a move does not change */
    const struct compiled_code *code = map_pointer(&dump->by_index, cursor_u64(record));
    if (code && !record->failed)
        place(dump, (struct jit_placement){time, address, code});
}

static struct error *read_header(struct jitdump *dump, struct cursor *bytes)
{
    struct cursor header = *bytes;
    uint32_t magic = cursor_u32(&header);
    cursor_bytes(&header, 4); /* the version; both have one layout */
    uint32_t size = cursor_u32(&header);
    cursor_bytes(&header, 4); /* the machine */
    dump->is_of_v8 = cursor_u32(&header) == PADDING_OF_V8;
    cursor_bytes(&header, 12); /* the process and the time */
    dump->has_clock = !(cursor_u64(&header) & FLAG_ARCH_TIMESTAMP);
    if (header.failed)
        return NULL;
    if (magic != MAGIC || size < HEADER_SIZE || size > LARGEST_RECORD)
        return error_new("it does not begin as a jitdump file does");
    dump->has_header = size <= cursor_left(bytes) && cursor_bytes(bytes, size);
    return NULL;
}

struct error *jitdump_read(struct jitdump *dump, struct cursor *bytes)
{
    if (!dump->has_header)
        TRY(read_header(dump, bytes));
    while (dump->has_header && cursor_left(bytes) >= RECORD_HEADER_SIZE) {
        struct cursor rest = *bytes;
        uint32_t id = cursor_u32(&rest), size = cursor_u32(&rest);
        uint64_t time = cursor_u64(&rest);
        if (size < RECORD_HEADER_SIZE || size > LARGEST_RECORD)
            return error_new("a record claims a size of %u bytes", size);
        struct cursor record = cursor_slice(&rest, size - RECORD_HEADER_SIZE);
        if (record.failed)
            break;
        *bytes = rest;
        dump->last_time = dump->has_clock ? GREATER(dump->last_time, time) : 0;
        if (id == CODE_LOAD)
            read_load(dump, &record, time);
        else if (id == CODE_MOVE)
            read_move(dump, &record, time);
        else if (id == CODE_DEBUG_INFO)
            keep_lines(dump, &record);
    }
    return NULL;
}

static void code_free(struct compiled_code *code)
{
    free(code->name);
    vector_free(&code->lines);
    free(code);
}

struct jit_sweep {
    struct jitdump *dump;
    uint64_t time;
    const struct address_space *space;
    struct map needed; /* code and the names of files, by address */
};

/* Whether later placements hide all of it, in its page. Without a clock, two must stay to show that
 * either may have been there. `layers` counts them for each byte. */
static bool is_hidden(const struct jit_sweep *sweep, const struct jit_placement *placement,
                      uint64_t page_start, uint8_t *layers)
{
    uint8_t enough = sweep->dump->has_clock ? 1 : 2;
    uint64_t end = LESSER(placement->address + placement->code->size - page_start, 1 << PAGE_BITS);
    bool hidden = true;
    for (uint64_t at = GREATER(placement->address, page_start) - page_start; at < end; at++) {
        hidden &= layers[at] == enough;
        layers[at] += layers[at] < enough;
    }
    return hidden;
}

static bool sweep_page(void *context, struct map_entry *entry)
{
    struct jit_sweep *sweep = context;
    struct jit_placements *all = entry->pointer;
    uint8_t layers[1 << PAGE_BITS] = {0};
    size_t first = all->count;
    for (size_t i = all->count; i--;) {
        struct jit_placement placement = all->items[i];
        bool is_past = sweep->dump->has_clock && placement.time < sweep->time;
        if ((is_past || !sweep->dump->has_clock) &&
            is_hidden(sweep, &placement, entry->key << PAGE_BITS, layers))
            continue;
        if (is_past && sweep->space && placement.time + MAPPING_DELAY < sweep->time &&
            !address_space_code(sweep->space, placement.address))
            continue;
        all->items[--first] = placement;
        map_insert(&sweep->needed, (uintptr_t)placement.code);
    }
    all->count -= first;
    sweep->dump->placed -= first;
    memmove(all->items, all->items + first, all->count * sizeof *all->items);
    if (all->count)
        return true;
    vector_free(all);
    free(all);
    return false;
}

static bool is_needed(void *needed, struct map_entry *entry)
{
    return map_find(needed, (uintptr_t)entry->pointer);
}

void jitdump_forget(struct jitdump *dump, uint64_t time, const struct address_space *space)
{
    if (dump->placed <= dump->placed_then + dump->placed_then / 2)
        return;
    struct jit_sweep sweep = {dump, time, .space = space};
    map_retain(&dump->placements_by_page, sweep_page, &sweep);
    dump->placed_then = dump->placed;
    map_retain(&dump->by_index, is_needed, &sweep.needed);
    size_t kept = 0;
    vector_for_each (code, &dump->functions) {
        if (!map_find(&sweep.needed, (uintptr_t)*code)) {
            code_free(*code);
            continue;
        }
        dump->functions.items[kept++] = *code;
        vector_for_each (line, &(*code)->lines)
            map_insert(&sweep.needed, (uintptr_t)line->file);
    }
    dump->functions.count = kept;
    kept = 0;
    vector_for_each (file, &dump->files)
        if (map_find(&sweep.needed, (uintptr_t)*file))
            dump->files.items[kept++] = *file;
        else
            free(*file);
    dump->files.count = kept;
    map_free(&sweep.needed);
}

void jitdump_free(struct jitdump *dump)
{
    vector_for_each (code, &dump->functions)
        code_free(*code);
    vector_free(&dump->functions);
    map_free(&dump->by_index);
    map_for_each (entry, &dump->placements_by_page) {
        vector_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&dump->placements_by_page);
    map_for_each (entry, &dump->line_records) {
        buffer_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&dump->line_records);
    strings_free(&dump->files);
}

struct jit_placement jitdump_find(const struct jitdump *dump, uint64_t address, uint64_t time)
{
    const struct jit_placements *all = map_pointer(&dump->placements_by_page, address >> PAGE_BITS);
    struct jit_placement found = {0};
    for (size_t i = all ? all->count : 0; i--;) {
        const struct jit_placement *placement = &all->items[i];
        if (address - placement->address >= placement->code->size ||
            (dump->has_clock && placement->time > time))
            continue;
        if (dump->has_clock)
            return *placement;
        /* Another clock cannot tell which of two functions lay there. */
        if (found.code)
            return (struct jit_placement){0};
        found = *placement;
    }
    return found;
}

const struct jit_line *jit_line_at(const struct compiled_code *code, uint64_t offset)
{
    const struct jit_line *found = NULL;
    vector_for_each (line, &code->lines)
        found = line->offset <= offset ? line : found;
    return found;
}
