#include "collect/python/names/evaluator.h"

#include "base/system/file.h"
#include "base/text/lines.h"
#include "elf/symbols.h"
#include "store/tables/interpreter_code.h"

#include <ctype.h>

struct evaluator {
    struct store *store;
    const struct loaded_module *module;
    struct VECTOR(struct address_range) parts;
};

/* python3.12 or libpython3.12.so.1.0, and not a program that has Python linked in. */
static bool is_python_alone(const char *path)
{
    const char *name = path_base(path);
    name += text_starts_with(name, "lib") ? strlen("lib") : 0;
    if (!text_starts_with(name, "python"))
        return false;
    name += strlen("python");
    return !*name || isdigit((unsigned char)*name);
}

/* A host names its own extension PyInit_NAME. */
static bool is_pythons(const char *name)
{
    return (text_starts_with(name, "Py") || text_starts_with(name, "_Py")) &&
           !text_starts_with(name, "PyInit_");
}

static bool is_global(struct elf_module *elf, const struct elf_symbol *function)
{
    AUTO(vector_free) struct elf_definitions definitions = {0};
    elf_definitions_at(elf, function->range.start, &definitions);
    return definitions.count && !definitions.items[0].is_local;
}

static void add_code(const struct evaluator *evaluator, struct address_range range)
{
    if (range.end)
        interpreter_code_intern(
            evaluator->store,
            &(struct interpreter_code){evaluator->module->row, range.start, range.end});
}

/* The linker keeps a library's files together, and all of Python's global names have a prefix. So
 * what lies between two such names is Python's, unless another global name is there too. That holds
 * only where the host's own names can be seen. */
static void add_linked_code(const struct evaluator *evaluator)
{
    struct elf_module *elf = evaluator->module->elf;
    AUTO(vector_free) struct elf_symbols functions = {0};
    elf_list_functions(elf, &functions);
    bool shows_host = elf_function_named(elf, "main", &(struct elf_symbol){0});
    struct address_range run = {0};
    vector_for_each (function, &functions) {
        bool is_named = function->name && is_global(elf, function);
        if (is_named && is_pythons(function->name)) {
            run = (struct address_range){run.end ? run.start : function->range.start,
                                         function->range.end};
        } else if (!shows_host || (is_named && !text_starts_with(function->name, "PyInit_"))) {
            add_code(evaluator, run);
            run = (struct address_range){0};
        }
    }
    add_code(evaluator, run);
}

static void add_part(struct evaluator *evaluator, struct address_range range)
{
    vector_push(&evaluator->parts, range);
    add_code(evaluator, range);
}

struct evaluator *evaluator_new(struct store *store, const struct loaded_module *module)
{
    struct evaluator *evaluator =
        xmemdup(&(struct evaluator){store, .module = module}, sizeof *evaluator);
    struct elf_symbol function;
    if (elf_function_named(module->elf, EVALUATOR_NAME, &function))
        add_part(evaluator, function.range);
    if (is_python_alone(module->path))
        add_code(evaluator, (struct address_range){0, UINT64_MAX});
    else
        add_linked_code(evaluator);
    return evaluator;
}

void evaluator_free(struct evaluator *evaluator)
{
    if (evaluator)
        vector_free(&evaluator->parts);
    free(evaluator);
}

bool evaluator_holds(const struct evaluator *evaluator, uint64_t address)
{
    vector_for_each (part, &evaluator->parts)
        if (range_holds(*part, address))
            return true;
    return false;
}

void evaluator_note_frame(struct evaluator *evaluator, uint64_t address)
{
    struct elf_symbol function;
    if (!evaluator_holds(evaluator, address) &&
        elf_function_at(evaluator->module->elf, address, &function) &&
        (!function.name || text_starts_with(function.name, EVALUATOR_NAME)))
        add_part(evaluator, function.range);
}
