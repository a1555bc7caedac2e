#include "process/naming/sites.h"

#include "base/system/file.h"
#include "store/tables/folded_function.h"
#include "symbols/demangle.h"

#include <inttypes.h>

void site_writer_free(struct site_writer *writer)
{
    map_free(&writer->texts);
    map_free(&writer->foldings);
}

static text_id text_of(struct site_writer *writer, const char *text)
{
    if (!text)
        return 0;
    struct map_entry *entry = map_insert(&writer->texts, (uintptr_t)text);
    if (!entry->value)
        entry->value = text_intern(writer->store, text);
    return (text_id)entry->value;
}

/* Nothing shows where the kernel's and a runtime's nameless functions begin, so they count as one.
 */
static function_id unnamed_function(struct store *store, module_id module, uint64_t start)
{
    const struct module *row = module_at(store, module);
    AUTO_FREE char *name =
        row->kind == MODULE_KERNEL      ? xstrdup(MARKER_KERNEL)
        : row->kind == MODULE_ANONYMOUS ? xstrdup("[generated code]")
        : !module                       ? xstrdup(MARKER_UNKNOWN)
                  : xformat("%s+0x%" PRIx64, path_base(text_at(store, row->path)), start);
    return function_intern(store,
                           &(struct function){.name = text_intern(store, name),
                                              .module = module,
                                              .kind = module ? FUNCTION_UNNAMED : FUNCTION_MARKER});
}

site_id site_of_frames(struct site_writer *writer, module_id module,
                       const struct source_frame *frames, size_t count, uint64_t function_start)
{
    struct store *store = writer->store;
    site_id site = 0;
    for (const struct source_frame *frame = frames; frame < frames + count; frame++) {
        const struct function_identity *identity = &frame->function;
        struct function named = {.name = text_of(writer, identity->name),
                                 .module = module,
                                 .file = text_of(writer, identity->file),
                                 .line = identity->line,
                                 .signature = text_of(writer, identity->signature),
                                 .instance = text_of(writer, identity->instance)};
        function_id function = named.name ? function_intern(store, &named)
                                          : unnamed_function(store, module, function_start);
        site = site_intern(store, &(struct site){function, text_of(writer, frame->file),
                                                 frame->line, frame->column, site});
    }
    return site;
}

static void add_folded_functions(struct site_writer *writer, module_id module,
                                 const struct source_place *place, function_id any)
{
    if (!map_insert(&writer->foldings, (uintptr_t)place->folded)->value++)
        vector_for_each (function, place->folded) {
            site_id site =
                site_of_frames(writer, module, &(struct source_frame){.function = *function}, 1, 0);
            folded_function_intern(writer->store,
                                   &(struct folded_function){.any = any, .site = site});
        }
    site_id kept = site_of_frames(writer, module, place->kept_frames.items,
                                  place->kept_frames.count, place->function_start);
    if (kept)
        folded_function_intern(writer->store, &(struct folded_function){any, kept, place->address});
}

static site_id write_place(struct site_writer *writer, module_id module,
                           const struct source_place *place)
{
    site_id site = site_of_frames(writer, module, place->frames.items, place->frames.count,
                                  place->function_start);
    if (place->folded && module)
        add_folded_functions(writer, module, place, site_at(writer->store, site)->function);
    return site;
}

site_id site_of_place(struct store *store, module_id module, const struct source_place *place)
{
    AUTO(site_writer_free) struct site_writer writer = {.store = store};
    return write_place(&writer, module, place);
}

struct location location_with_place(struct site_writer *writer, location_id id,
                                    const struct source_place *place)
{
    struct location location = *location_at(writer->store, id);
    location.site = write_place(writer, location.module, place);
    location.calls_own_part = place->calls_own_part;
    location.callee =
        place->callee ? text_intern_bytes(writer->store, place->callee, place->callee_length) : 0;
    return location;
}

site_id site_of_name(struct store *store, module_id module, const char *name, uint64_t start)
{
    struct function named = {.name = name ? text_intern(store, name) : 0, .module = module};
    function_id function =
        named.name ? function_intern(store, &named) : unnamed_function(store, module, start);
    return site_intern(store, &(struct site){.function = function});
}

char *kernel_name_at(struct kernel_symbols *kernel, uint64_t address)
{
    const char *symbol = kernel_function_at(kernel, address);
    return symbol ? demangle(symbol) : NULL;
}

void warn_of_missing_file(struct store *store, run_id run, module_id module)
{
    const struct module *row = module_at(store, module);
    run_warn(store, run,
             "%s is missing, unreadable or not the file that ran, so its code has no names%s",
             text_at(store, row->path),
             row->build_id ? "; --symbols DIR finds a copy by its build id" : "");
}
