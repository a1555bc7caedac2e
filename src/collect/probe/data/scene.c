#include "collect/probe/data/scene.h"

#include "process/source_files.h"

#include <ctype.h>

void scene_show(struct scene *scene, const struct specimen *specimen)
{
    const struct region *region = scene->region;
    scene->specimen = specimen;
    if (scene->has_unit)
        return;
    variables_of_unit(scene->symbolizer, region->range.start - region->bias, region->bias,
                      &scene->visible);
    scene->unit_count = scene->visible.count;
    scene->has_unit = true;
}

void scene_free(struct scene *scene)
{
    map_for_each (entry, &scene->sources) {
        source_contents_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&scene->sources);
    vector_free(&scene->visible);
}

const struct registers *scene_registers(const struct scene *scene, uint64_t address)
{
    vector_for_each (snapshot, &scene->specimen->snapshots)
        if (snapshot->spot->address == address)
            return &snapshot->registers;
    return NULL;
}

const struct variables *scene_variables(struct scene *scene, uint64_t address)
{
    static const struct registers none;
    const struct registers *registers = scene_registers(scene, address);
    uint64_t bias = scene->region->bias;
    scene->visible.count = scene->unit_count;
    if (address)
        variables_in_scope(scene->symbolizer, address - bias, registers ? registers : &none, bias,
                           &scene->visible);
    return &scene->visible;
}

bool scene_source(struct scene *scene, uint64_t address, size_t depth, struct source_spot *source)
{
    const struct source_place *place =
        symbolizer_place(scene->symbolizer, address - scene->region->bias);
    if (depth >= place->frames.count)
        return false;
    const struct source_frame *frame = &place->frames.items[depth];
    *source = (struct source_spot){.text = ""};
    if (!frame->file)
        return true;
    struct map_entry *entry = map_insert(&scene->sources, (uintptr_t)frame->file);
    if (!entry->pointer) {
        entry->pointer = xcalloc(1, sizeof(struct source_contents));
        error_free(source_contents_read(frame->file, entry->pointer));
    }
    const struct source_contents *contents = entry->pointer;
    if (frame->line - 1 < contents->lines.count &&
        contents->modified_ns <= elf_module_identity(scene->elf)->modified_ns)
        *source = (struct source_spot){contents->lines.items[frame->line - 1],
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
