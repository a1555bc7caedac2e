/* The decoder, the demangler and the files of code and source, as `dwell view` saw them. */
#include "store/tables/page/precomputed.h"
#include "analysis/code/code_file.h"
#include "analysis/code/listing/disk_source.h"
#include "engine.h"
#include "store/tables/code/code_range.h"
#include "symbols/demangle.h"

static struct string_map values;    /* texts of the extras, by a row's key, kind and number */
static struct map instructions;     /* their records, by their bytes' place and their address */
static struct query extras_query;   /* only its store is read */
static struct code_index *in_files; /* lasts, so each routine is decoded once */

static const char *value_of(enum precomputed_kind kind, const char *key, uint64_t number)
{
    text_id value = (text_id)string_map_value(&values, TEXT_KEY(key, kind, number));
    return value ? text_at(page_contents.extras, value) : NULL;
}

static uint64_t instruction_key(const void *bytes, uint64_t address)
{
    return map_key_pair((uint32_t)(uintptr_t)bytes, (uint32_t)address);
}

static void index_instructions(const struct store *store)
{
    table_for_each (range, code_range, store) {
        const char *bytes = text_at(store, range->bytes);
        size_t size = text_size(store, range->bytes);
        struct string_key key = {bytes, size, {PRECOMPUTED_INSTRUCTIONS, range->address}};
        text_id value = (text_id)string_map_value(&values, key);
        const char *record = text_at(page_contents.extras, value);
        struct instruction instruction;
        for (size_t at = 0; value && at < size; at += instruction.size) {
            memcpy(&instruction, record, sizeof instruction);
            map_insert(&instructions, instruction_key(bytes + at, range->address + at))->pointer =
                (void *)record;
            record += sizeof instruction + strlen(record + sizeof instruction) + 1;
        }
    }
}

void precomputed_index(void)
{
    const struct store *extras = extras_query.store = page_contents.extras;
    table_for_each (row, precomputed, extras) {
        struct string_key key = {
            text_at(extras, row->key), text_size(extras, row->key), {row->kind, row->number}};
        string_map_insert(&values, key)->value = row->value;
        if (row->kind == PRECOMPUTED_SOURCE_LINE) {
            key.numbers[1] = 0; /* holds the file's last line that is known */
            struct map_entry *last = string_map_insert(&values, key);
            last->value = GREATER(last->value, row->number);
        }
    }
    index_instructions(extras);
    index_instructions(page_contents.profile.store);
    if (page_contents.base.store)
        index_instructions(page_contents.base.store);
    in_files = code_index_new(&extras_query);
}

struct error *decoder_prepare(enum machine machine)
{
    (void)machine;
    return instructions.count ? NULL : error_new("the page holds no machine code");
}

void instruction_decode(enum machine machine, uint64_t address, const uint8_t *bytes, size_t size,
                        struct instruction *instruction)
{
    (void)machine, (void)size;
    const void *record = map_pointer(&instructions, instruction_key(bytes, address));
    *instruction = (struct instruction){.size = 1, .flow = FLOW_INVALID};
    if (record)
        memcpy(instruction, record, sizeof *instruction);
    instruction->address = address;
    instruction->bytes = bytes;
}

void instruction_print(enum machine machine, const struct instruction *instruction,
                       struct buffer *text)
{
    (void)machine;
    const char *record =
        map_pointer(&instructions, instruction_key(instruction->bytes, instruction->address));
    buffer_append_text(text, record ? record + sizeof *instruction : "?");
}

char *demangle(const char *symbol)
{
    const char *name = value_of(PRECOMPUTED_DEMANGLED, symbol, 0);
    return xstrdup(name ? name : symbol);
}

static struct routine routine_copy(const struct routine *routine)
{
    struct routine copy = {routine->machine, .entry = routine->entry};
    vector_for_each (part, &routine->parts)
        vector_push(&copy.parts, *part);
    vector_for_each (instruction, &routine->instructions)
        vector_push(&copy.instructions, *instruction);
    vector_for_each (jump, &routine->jumps) {
        vector_push(&copy.jumps, (struct routine_jump){.address = jump->address});
        vector_for_each (target, &jump->targets)
            vector_push(&vector_last(&copy.jumps)->targets, *target);
    }
    return copy;
}

static struct known_routine *read_at(const struct known_module *module, uint64_t address)
{
    return known_routine_kept(in_files, known_module(in_files, module->row), address);
}

struct known_routine *code_file_routine(struct code_index *index, struct known_module *module,
                                        uint64_t address, function_id function)
{
    if (index->query->profile->store != page_contents.profile.store)
        return NULL;
    const struct known_routine *read = read_at(module, address);
    if (!read) {
        const char *warning = value_of(PRECOMPUTED_CODE_WARNING, "", module->row);
        if (warning && !module->tried_file)
            vector_push(&index->warnings, xstrdup(warning));
        module->tried_file = true;
        return NULL;
    }
    if (map_find(&module->routines, read->routine.entry))
        return map_pointer(&module->routines, read->routine.entry);
    struct known_routine known = {.function = read->function ? read->function : function,
                                  .routine = routine_copy(&read->routine),
                                  .names = page_contents.extras};
    return known_routine_adopt(module, &known);
}

void code_file_sites(struct code_index *index, struct known_routine *known)
{
    (void)index;
    struct known_routine *read = read_at(known->home, known->routine.entry);
    known_site(in_files, read, 0);
    memcpy(known->sites, read->sites, known->routine.instructions.count * sizeof *known->sites);
}

char *code_file_label(struct known_module *module, uint64_t address)
{
    text_id name = (text_id)map_value(&known_module(in_files, module->row)->labels, address);
    return name ? xstrdup(text_at(page_contents.extras, name)) : NULL;
}

void code_file_close(struct known_module *module)
{
    module->tried_file = false;
}

void disk_source_read(struct disk_source *source, const char *recorded_path,
                      const struct module *module, const struct source_file *recorded,
                      const struct source_search *search)
{
    (void)module, (void)recorded, (void)search;
    uint64_t last = string_map_value(&values, TEXT_KEY(recorded_path, PRECOMPUTED_SOURCE_LINE));
    for (uint64_t number = 1; number <= last; number++) {
        const struct map_entry *line =
            string_map_find(&values, TEXT_KEY(recorded_path, PRECOMPUTED_SOURCE_LINE, number));
        vector_push(&source->lines,
                    line ? xstrdup(text_at(page_contents.extras, (text_id)line->value)) : NULL);
    }
    const char *doubt = value_of(PRECOMPUTED_SOURCE_DOUBT, recorded_path, 0);
    source->doubt = doubt ? xstrdup(doubt) : NULL;
}
