#include "collect/probe/data/scope.h"

#include "process/source_files.h"

#include <ctype.h>

void data_scope_select(struct data_scope *scope, const struct saved_trace *saved)
{
    const struct probed_function *probed = scope->probed;
    scope->saved = saved;
    if (scope->has_unit)
        return;
    variables_of_unit(scope->symbolizer, probed->range.start - probed->bias, probed->bias,
                      &scope->visible);
    scope->unit_count = scope->visible.count;
    scope->has_unit = true;
}

void data_scope_free(struct data_scope *scope)
{
    map_for_each (entry, &scope->sources) {
        source_contents_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&scope->sources);
    vector_free(&scope->visible);
}

const struct registers *data_scope_registers(const struct data_scope *scope, uint64_t address)
{
    vector_for_each (snapshot, &scope->saved->snapshots)
        if (snapshot->decoded->address == address)
            return &snapshot->registers;
    return NULL;
}

const struct variables *data_scope_variables(struct data_scope *scope, uint64_t address)
{
    static const struct registers none;
    const struct registers *registers = data_scope_registers(scope, address);
    uint64_t bias = scope->probed->bias;
    scope->visible.count = scope->unit_count;
    if (address)
        variables_in_scope(scope->symbolizer, address - bias, registers ? registers : &none, bias,
                           &scope->visible);
    return &scope->visible;
}

bool data_scope_source(struct data_scope *scope, uint64_t address, size_t depth,
                       struct source_position *source)
{
    const struct source_place *place =
        symbolizer_place(scope->symbolizer, address - scope->probed->bias);
    if (depth >= place->frames.count)
        return false;
    const struct source_frame *frame = &place->frames.items[depth];
    *source = (struct source_position){.text = ""};
    if (!frame->file)
        return true;
    struct map_entry *entry = map_insert(&scope->sources, (uintptr_t)frame->file);
    if (!entry->pointer) {
        entry->pointer = xcalloc(1, sizeof(struct source_contents));
        error_free(source_contents_read(frame->file, entry->pointer));
    }
    const struct source_contents *contents = entry->pointer;
    if (frame->line - 1 < contents->lines.count &&
        contents->modified_ns <= elf_module_identity(scope->elf)->modified_ns)
        *source = (struct source_position){contents->lines.items[frame->line - 1],
                                           contents->lines.items, frame->line};
    return true;
}

bool source_is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

const char *source_find_word(const char *text, const char *from, const char *name)
{
    for (const char *at = from; *name && (at = strcasestr(at, name)); at++)
        if ((at == text || !source_is_in_word(at[-1])) && !source_is_in_word(at[strlen(name)]))
            return at;
    return NULL;
}
