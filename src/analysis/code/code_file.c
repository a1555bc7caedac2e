#include "analysis/code/code_file.h"

#include "code/module_code.h"
#include "process/naming/renaming.h"
#include "process/naming/sites.h"
#include "store/profile/calls.h"
#include "store/profile/labels.h"

static bool open_file(struct code_index *index, struct known_module *module)
{
    if (module->tried_file)
        return module->file;
    module->tried_file = true;
    const struct store *store = index->query->store;
    const struct module *row = module_at(store, module->row);
    if (row->kind != MODULE_FILE)
        return false;
    struct elf_module *elf = module_reopen(
        store, module->row,
        &(struct symbol_folders){index->query->profile->symbols, index->query->profile->sysroot});
    AUTO_ERROR struct error *error = elf ? decoder_prepare(elf_module_machine(elf)) : NULL;
    if (elf && !error) {
        module->file = xmemdup(&(struct module_code){elf, .symbolizer = symbolizer_new(elf)},
                               sizeof *module->file);
        symbolizer_read_debug_info(module->file->symbolizer);
        for (char *warning; (warning = symbolizer_take_warning(module->file->symbolizer));)
            vector_push(&index->warnings, warning);
        return true;
    }
    elf_module_close(elf);
    vector_push(&index->warnings,
                error ? xformat("The code of %s cannot be shown: %s.", text_at(store, row->path),
                                error->message)
                      : xformat("%s is gone or has changed, so %s. Name a folder that holds the "
                                "same build with --symbols.",
                                text_at(store, row->path),
                                module->ranges.count ? "only its hot functions have their code"
                                                     : "its code is not known"));
    return false;
}

struct known_routine *code_file_routine(struct code_index *index, struct known_module *module,
                                        uint64_t address, function_id function)
{
    AUTO(vector_free) struct address_ranges ranges = {0};
    if (!open_file(index, module) ||
        !symbolizer_function_ranges(module->file->symbolizer, address, &ranges))
        return NULL;
    if (map_find(&module->routines, ranges.items[0].start))
        return map_pointer(&module->routines, ranges.items[0].start);
    struct known_routine known = {.function =
                                      function_or_its_folding(index->query->store, function),
                                  .names = index->scratch};
    if (module_code_read(module->file, address, &known.routine))
        return known_routine_adopt(module, &known);
    routine_free(&known.routine);
    return NULL;
}

void code_file_sites(struct code_index *index, struct known_routine *known)
{
    const struct known_module *module = known->home;
    function_id first_new = function_end(index->scratch);
    site_id *site = known->sites;
    vector_for_each (instruction, &known->routine.instructions)
        *site++ = site_of_place(index->scratch, 0,
                                symbolizer_place(module->file->symbolizer, instruction->address));
    for (function_id id = first_new; id < function_end(index->scratch); id++)
        label_as_in(index->query->store, module->row, index->scratch, id);
}

char *code_file_label(struct known_module *module, uint64_t address)
{
    return module_code_label(module->file, address);
}

void code_file_close(struct known_module *module)
{
    if (!module->file)
        return;
    module_code_free(module->file);
    symbolizer_free(module->file->symbolizer);
    elf_module_close(module->file->elf);
    free(TAKE(module->file));
}
