#include "import/perf/file.h"

enum {
    MAGIC_SIZE = 8,
    STREAM_HEADER_SIZE = 16,
    SECTION_SIZE = 16,
    FEATURE_WORDS = 4,
    MOST_EVENTS = 1024,
    MOST_IDS = 1 << 22,
    MOST_COMMAND_WORDS = 4096,
    BUILD_ID_HAS_SIZE = 1 << 15,
    UPDATE_OF_NAME = 2,
};

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_MACHINE = 6,
    FEATURE_CORES = 7,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_STAT = 19,
    FEATURE_SAMPLE_TIMES = 21,
    FEATURE_FOLDER = 24,
};

static bool has_magic(const uint8_t *data, size_t size, const char *magic)
{
    return size >= MAGIC_SIZE && !memcmp(data, magic, MAGIC_SIZE);
}

bool perf_file_recognise(const uint8_t *data, size_t size)
{
    return has_magic(data, size, "PERFILE2") || has_magic(data, size, "2ELIFREP") ||
           has_magic(data, size, "PERFFILE");
}

void perf_file_free(struct perf_file *file)
{
    vector_for_each (event, &file->events)
        free(event->name);
    vector_free(&file->events);
    vector_free(&file->build_ids);
    map_free(&file->event_of_id);
    string_map_free(&file->build_id_of_path);
    strings_free(&file->command);
    free(file->host);
    free(file->release);
    free(file->machine);
}

static struct cursor read_section(struct cursor *entry, struct cursor whole)
{
    uint64_t offset = cursor_u64(entry), size = cursor_u64(entry);
    cursor_bytes(&whole, offset);
    struct cursor section = cursor_slice(&whole, size);
    section.failed |= whole.failed || entry->failed;
    return section;
}

static const char *read_text(struct cursor *cursor)
{
    struct cursor text = cursor_slice(cursor, cursor_u32(cursor));
    return cursor_text(&text);
}

static void set_text(char **field, const char *text)
{
    free(*field);
    *field = xstrdup(text);
}

static struct error *add_event(struct perf_file *file, struct cursor attributes, struct cursor ids)
{
    if (attributes.failed || ids.failed || cursor_left(&attributes) < PERF_ATTR_SIZE_VER0)
        return error_new("the description of an event is damaged");
    if (file->events.count == MOST_EVENTS ||
        file->event_of_id.count + cursor_left(&ids) / sizeof(uint64_t) > MOST_IDS)
        return error_new("it has more than %d events, or %d counters", MOST_EVENTS, MOST_IDS);
    struct perf_event event = {0};
    memcpy(&event.attributes, attributes.at,
           LESSER(cursor_left(&attributes), sizeof event.attributes));
    while (cursor_left(&ids))
        map_insert(&file->event_of_id, cursor_u64(&ids))->value = file->events.count;
    vector_push(&file->events, event);
    return NULL;
}

static void add_build_id(struct perf_file *file, struct cursor record)
{
    struct perf_event_header header = perf_header_of(record);
    struct perf_build_id id;
    cursor_bytes(&record, sizeof header + sizeof(uint32_t));
    const uint8_t *bytes = cursor_bytes(&record, sizeof id.bytes);
    id.size = (uint8_t)cursor_u32(&record);
    const char *path = cursor_text(&record);
    unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (record.failed || mode > PERF_RECORD_MISC_USER)
        return;
    memcpy(id.bytes, bytes, sizeof id.bytes);
    if (!(header.misc & BUILD_ID_HAS_SIZE) || id.size > sizeof id.bytes) {
        /* Older versions pad a short id with zeros. */
        for (id.size = sizeof id.bytes; id.size && !memcmp(bytes + id.size - 4, "\0\0\0", 4);)
            id.size -= 4;
    }
    vector_push(&file->build_ids, id);
    struct map_entry *entry = string_map_insert(&file->build_id_of_path, TEXT_KEY(path));
    /* Containers may hold different files under one path, and then neither id is of use. */
    if (!entry->value)
        entry->value = file->build_ids.count;
    else if (memcmp(&file->build_ids.items[entry->value - 1], &id, sizeof id) != 0)
        file->build_ids.items[entry->value - 1].size = 0;
}

const struct perf_build_id *perf_file_build_id(const struct perf_file *file, const char *path)
{
    size_t number = string_map_value(&file->build_id_of_path, TEXT_KEY(path));
    return number && file->build_ids.items[number - 1].size ? &file->build_ids.items[number - 1]
                                                            : NULL;
}

static void name_events(struct perf_file *file, struct cursor list)
{
    uint32_t count = cursor_u32(&list), attributes_size = cursor_u32(&list);
    for (uint32_t i = 0; i < count && count == file->events.count; i++) {
        cursor_bytes(&list, attributes_size);
        uint64_t ids = cursor_u32(&list);
        const char *name = read_text(&list);
        cursor_bytes(&list, ids * sizeof(uint64_t));
        if (*name)
            set_text(&file->events.items[i].name, name);
    }
}

static void read_feature(struct perf_file *file, uint64_t feature, struct cursor bytes)
{
    switch (feature) {
    case FEATURE_BUILD_IDS:
        while (perf_header_of(bytes).size)
            add_build_id(file, cursor_slice(&bytes, perf_header_of(bytes).size));
        break;
    case FEATURE_HOST:
        set_text(&file->host, read_text(&bytes));
        break;
    case FEATURE_RELEASE:
        set_text(&file->release, read_text(&bytes));
        break;
    case FEATURE_MACHINE:
        set_text(&file->machine, read_text(&bytes));
        break;
    case FEATURE_CORES:
        file->cores = (uint32_t)(cursor_u64(&bytes) >> 32);
        break;
    case FEATURE_COMMAND:
        cursor_bytes(&bytes, sizeof(uint32_t));
        while (cursor_left(&bytes) > sizeof(uint64_t) && file->command.count < MOST_COMMAND_WORDS)
            vector_push(&file->command, xstrdup(read_text(&bytes)));
        break;
    case FEATURE_EVENT_NAMES:
        name_events(file, bytes);
        break;
    case FEATURE_SAMPLE_TIMES:
        cursor_u64(&bytes);
        file->last_sample_time = cursor_u64(&bytes);
        break;
    default:
        file->is_stat |= feature == FEATURE_STAT;
        file->is_folder |= feature == FEATURE_FOLDER;
    }
}

static void read_features(struct perf_file *file, struct cursor bits, struct cursor whole)
{
    struct cursor table = {file->data.end, whole.end, false};
    for (unsigned word = 0; word < FEATURE_WORDS; word++)
        for (uint64_t set = cursor_u64(&bits); set; set &= set - 1) {
            struct cursor section = read_section(&table, whole);
            file->is_cut |= section.failed;
            if (!section.failed)
                read_feature(file, 64 * word + (unsigned)__builtin_ctzll(set), section);
        }
}

struct error *perf_file_open(struct perf_file *file, const uint8_t *data, size_t size)
{
    if (!has_magic(data, size, "PERFILE2"))
        return error_new("perf.data from a big-endian machine or from before Linux 3.4 is not "
                         "supported; the text of perf script is");
    struct cursor whole = cursor_over(data, size), header = whole;
    file->start = data;
    cursor_bytes(&header, MAGIC_SIZE);
    if (cursor_u64(&header) == STREAM_HEADER_SIZE) {
        file->data = header;
        return NULL;
    }
    uint64_t entry_size = cursor_u64(&header);
    struct cursor entries = read_section(&header, whole);
    uint64_t data_offset = cursor_u64(&header), data_size = cursor_u64(&header);
    cursor_bytes(&header, SECTION_SIZE);
    if (entries.failed || header.failed || entry_size <= SECTION_SIZE || data_offset > size)
        return error_new("the header of this perf.data is damaged, or cut short at offset %zu",
                         size);
    while (cursor_left(&entries)) {
        size_t offset = (size_t)(entries.at - data);
        struct cursor attributes = cursor_slice(&entries, entry_size - SECTION_SIZE);
        TRY(error_wrap(add_event(file, attributes, read_section(&entries, whole)), "offset %zu",
                       offset));
    }
    /* perf writes the size last, so it is 0 when perf was killed. */
    file->is_cut = !data_size || data_size > size - data_offset;
    file->data = cursor_over(data + data_offset, file->is_cut ? size - data_offset : data_size);
    if (!file->is_cut)
        read_features(file, header, whole);
    return NULL;
}

struct error *perf_file_learn(struct perf_file *file, struct cursor record)
{
    struct cursor body = record;
    cursor_bytes(&body, sizeof(struct perf_event_header));
    uint32_t type = perf_header_of(record).type;
    if (type == RECORD_ATTRIBUTES) {
        struct cursor start = body;
        struct cursor attributes = cursor_slice(&body, cursor_u64(&start) >> 32);
        return add_event(file, attributes, body);
    }
    if (type == RECORD_BUILD_ID)
        add_build_id(file, record);
    uint64_t kind = cursor_u64(&body);
    if (type == RECORD_FEATURE)
        read_feature(file, kind, body);
    if (type == RECORD_EVENT_UPDATE && kind == UPDATE_OF_NAME) {
        const struct map_entry *event = map_find(&file->event_of_id, cursor_u64(&body));
        const char *name = cursor_text(&body);
        if (event && *name)
            set_text(&file->events.items[event->value].name, name);
    }
    return NULL;
}

const struct perf_event *perf_file_event_with_id(const struct perf_file *file, uint64_t id)
{
    const struct map_entry *entry = map_find(&file->event_of_id, id);
    return entry ? &file->events.items[entry->value] : NULL;
}

/* All events put their id in one place: near a sample's start, or another record's end. */
const struct perf_event *perf_file_event_of(const struct perf_file *file, struct cursor record)
{
    const struct perf_event *first = file->events.count ? file->events.items : NULL;
    if (file->events.count < 2)
        return first;
    uint64_t type = first->attributes.sample_type;
    bool is_sample = perf_header_of(record).type == PERF_RECORD_SAMPLE;
    if (!(type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) ||
        (!is_sample && !first->attributes.sample_id_all))
        return is_sample ? NULL : first;
    uint64_t between = is_sample
                           ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
                           : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    size_t words = type & PERF_SAMPLE_IDENTIFIER ? 0 : (size_t)__builtin_popcountll(type & between);
    size_t distance = sizeof(uint64_t) * (words + 1);
    cursor_bytes(&record, is_sample ? distance : cursor_left(&record) - distance);
    const struct perf_event *event = perf_file_event_with_id(file, cursor_u64(&record));
    /* The records that perf makes up itself have no id. */
    return event || is_sample ? event : first;
}
