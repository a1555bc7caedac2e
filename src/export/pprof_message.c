#include "export/pprof_message.h"

#include "base/text/glyph.h"

#include <math.h>
#include <string.h>

static void *allocate(struct pprof_message *message, size_t count, size_t size)
{
    vector_push(&message->blocks, xcalloc(count + !count, size));
    return *vector_last(&message->blocks);
}

void message_start(struct pprof_message *message, const struct query *query)
{
    *message = (struct pprof_message){.query = query, .texts = store_new()};
    pprof__profile__init(&message->profile);
}

void message_free(struct pprof_message *message)
{
    vector_for_each (block, &message->blocks)
        free(*block);
    vector_free(&message->blocks);
    vector_free(&message->types);
    vector_free(&message->samples);
    vector_free(&message->mappings);
    vector_free(&message->locations);
    vector_free(&message->functions);
    vector_free(&message->comments);
    map_free(&message->mapping_of_module);
    map_free(&message->id_of_location);
    map_free(&message->id_of_function);
    store_free(message->texts);
}

int64_t message_text(struct pprof_message *message, const char *text)
{
    /* Protocol buffers allow no other bytes in a string, and some readers refuse the whole file. */
    AUTO_FREE char *valid = text_as_utf8(text);
    text_id id = text_intern(message->texts, valid);
    message->last_text = GREATER(message->last_text, id);
    return id;
}

static int64_t stored_text(struct pprof_message *message, text_id text)
{
    return message_text(message, text_at(message->query->store, text));
}

Pprof__ValueType *message_value_type(struct pprof_message *message, const char *type,
                                     const char *unit)
{
    Pprof__ValueType *value_type = allocate(message, 1, sizeof *value_type);
    pprof__value_type__init(value_type);
    value_type->type = message_text(message, type);
    value_type->unit = message_text(message, unit);
    return value_type;
}

/* Addresses are the file's own, so a mapping starts at 0 and reaches past the highest. */
static uint64_t mapping_id(struct pprof_message *message, const struct location *location)
{
    if (!location->module)
        return 0;
    struct map_entry *entry = map_insert(&message->mapping_of_module, location->module);
    if (!entry->pointer) {
        const struct module *module = module_at(message->query->store, location->module);
        Pprof__Mapping *added = entry->pointer = allocate(message, 1, sizeof *added);
        pprof__mapping__init(added);
        added->id = message->mappings.count + 1;
        added->filename = stored_text(message, module->path);
        added->build_id = stored_text(message, module->build_id);
        added->has_functions = added->has_filenames = true;
        added->has_line_numbers = added->has_inline_frames = true;
        vector_push(&message->mappings, added);
    }
    Pprof__Mapping *mapping = entry->pointer;
    mapping->memory_limit = GREATER(mapping->memory_limit, location->address + 1);
    return mapping->id;
}

static uint64_t add_function(struct pprof_message *message, const char *name, text_id file,
                             uint32_t line)
{
    Pprof__Function *function = allocate(message, 1, sizeof *function);
    pprof__function__init(function);
    function->id = message->functions.count + 1;
    function->name = message_text(message, name);
    function->filename = stored_text(message, file);
    function->start_line = line;
    vector_push(&message->functions, function);
    return function->id;
}

/* pprof gives a line the file of its function, so code from two files is two functions. */
static uint64_t function_of_frame(struct pprof_message *message, const struct frame *frame)
{
    const struct store *store = message->query->store;
    const struct function *function = function_at(store, frame->function);
    text_id file = site_at(store, frame->site)->file;
    file = file ? file : function->file;
    struct map_entry *entry =
        map_insert(&message->id_of_function, map_key_pair(frame->function, file));
    if (!entry->value)
        entry->value = add_function(message, function_name(store, frame->function), file,
                                    file == function->file ? function->line : 0);
    return entry->value;
}

static Pprof__Location *add_location(struct pprof_message *message, size_t line_count)
{
    Pprof__Location *location = allocate(message, 1, sizeof *location);
    Pprof__Line *lines = allocate(message, line_count, sizeof *lines);
    pprof__location__init(location);
    location->id = message->locations.count + 1;
    location->n_line = line_count;
    location->line = allocate(message, line_count, sizeof *location->line);
    for (size_t i = 0; i < line_count; i++)
        pprof__line__init(location->line[i] = &lines[i]);
    vector_push(&message->locations, location);
    return location;
}

/* NULL when all its frames are hidden. Location 0 stands for [truncated]. */
static const Pprof__Location *encode_location(struct pprof_message *message, location_id id)
{
    const struct map_entry *known = map_find(&message->id_of_location, id);
    if (known)
        return known->pointer;

    const struct store *store = message->query->store;
    AUTO(vector_free) struct frames frames = {0};
    Pprof__Location *location = NULL;
    if (id) {
        query_location_frames(message->query, id, &frames);
    } else {
        location = add_location(message, 1);
        location->line[0]->function_id = add_function(message, MARKER_TRUNCATED, 0, 0);
    }
    if (frames.count) {
        location = add_location(message, frames.count);
        location->mapping_id = mapping_id(message, location_at(store, id));
        location->address = location_at(store, id)->address;
        for (size_t i = 0; i < frames.count; i++) {
            const struct frame *frame = &frames.items[frames.count - 1 - i];
            location->line[i]->function_id = function_of_frame(message, frame);
            location->line[i]->line = site_at(store, frame->site)->line;
            location->line[i]->column = site_at(store, frame->site)->column;
        }
    }
    return map_insert(&message->id_of_location, id)->pointer = location;
}

Pprof__Sample *message_add_sample(struct pprof_message *message, stack_id stack,
                                  const double *values, size_t most_frames)
{
    const struct store *store = message->query->store;
    AUTO(vector_free) struct VECTOR(uint64_t) ids = {0};
    for (size_t frames = 0; stack; stack = stack_at(store, stack)->caller) {
        const Pprof__Location *location =
            encode_location(message, stack_at(store, stack)->location);
        if (!location)
            continue;
        frames += location->n_line;
        if (most_frames && frames + (stack_at(store, stack)->caller != 0) > most_frames) {
            vector_push(&ids, encode_location(message, 0)->id);
            break;
        }
        vector_push(&ids, location->id);
    }

    Pprof__Sample *sample = allocate(message, 1, sizeof *sample);
    pprof__sample__init(sample);
    sample->n_location_id = ids.count;
    sample->location_id = ids.items;
    vector_push(&message->blocks, TAKE(ids.items));
    sample->n_value = message->types.count;
    sample->value = allocate(message, sample->n_value, sizeof *sample->value);
    for (size_t i = 0; i < sample->n_value; i++)
        sample->value[i] = llround(values[i]);
    sample->label = allocate(message, MOST_PPROF_LABELS, sizeof *sample->label);
    vector_push(&message->samples, sample);
    return sample;
}

void message_label(struct pprof_message *message, Pprof__Sample *sample, const char *key,
                   const char *text)
{
    if (!*text)
        return;
    Pprof__Label *label = sample->label[sample->n_label++] = allocate(message, 1, sizeof *label);
    pprof__label__init(label);
    label->key = message_text(message, key);
    label->str = message_text(message, text);
}

/* pprof takes the first mapping for the program, so libraries give way. */
static void put_program_first(struct pprof_message *message)
{
    vector_for_each (mapping, &message->mappings) {
        const char *path = text_at(message->texts, (text_id)(*mapping)->filename);
        if (path[0] == '[' || strstr(path, ".so"))
            continue;
        Pprof__Mapping *program = *mapping;
        *mapping = message->mappings.items[0];
        message->mappings.items[0] = program;
        return;
    }
}

#define SET_LIST(field, vector)                                                                    \
    (profile->n_##field = (vector).count, profile->field = (vector).items)

void message_pack(struct pprof_message *message, struct buffer *packed)
{
    Pprof__Profile *profile = &message->profile;
    put_program_first(message);
    SET_LIST(sample_type, message->types);
    SET_LIST(sample, message->samples);
    SET_LIST(mapping, message->mappings);
    SET_LIST(location, message->locations);
    SET_LIST(function, message->functions);
    SET_LIST(comment, message->comments);
    profile->n_string_table = (size_t)message->last_text + 1;
    profile->string_table = allocate(message, profile->n_string_table, sizeof(ProtobufCBinaryData));
    for (text_id id = 0; id <= message->last_text; id++)
        profile->string_table[id] = (ProtobufCBinaryData){text_size(message->texts, id),
                                                          (uint8_t *)text_at(message->texts, id)};
    uint8_t *bytes = buffer_reserve(packed, pprof__profile__get_packed_size(profile));
    packed->size += pprof__profile__pack(profile, bytes);
}
