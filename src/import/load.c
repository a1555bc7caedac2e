#include "import/load.h"

#include "base/system/progress.h"
#include "elf/module.h"
#include "import/contents.h"
#include "import/importer.h"
#include "process/naming/renaming.h"
#include "store/copy.h"
#include "store/tables/calls/edge.h"

#include <errno.h>

#define ENTRY(name) extern const struct importer importer_##name;
#include "importers.inc"
#undef ENTRY

static const struct importer *const importers[] = {
#define ENTRY(name) &importer_##name,
#include "importers.inc"
};

static const struct importer *importer_for(const struct import_input *input)
{
    for (int guessing = 0; guessing <= 1; guessing++)
        for (size_t i = 0; i < LENGTH(importers); i++)
            if (importers[i]->lacks_signature == guessing && importers[i]->recognise(input))
                return importers[i];
    return NULL;
}

static struct error *unknown_format(const struct import_input *input)
{
    if (input->size >= 2 &&
        (!memcmp(input->data, "\xff\xfe", 2) || !memcmp(input->data, "\xfe\xff", 2)))
        return error_new("it is UTF-16 text; save it as UTF-8");
    AUTO(buffer_free) struct buffer names = {0};
    for (size_t i = 0; i < LENGTH(importers); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", importers[i]->name);
    return error_new("not a profile in any format that dwell reads (%s)", buffer_text(&names));
}

struct error *import_into(const struct import_input *input, struct store *store)
{
    const struct importer *importer = importer_for(input);
    if (!importer)
        return unknown_format(input);
    TRY(importer->read(input, store));
    /* A program may truly end before its first sample; another tool's file without any is broken.
     */
    if (importer != &importer_dwell && sample_end(store) == 1 && edge_end(store) == 1)
        return error_new("it looks like a %s file, but holds no samples", importer->name);
    const struct import_options *options = input->options;
    return rename_locations(store, &(struct symbol_folders){options->symbols, options->sysroot});
}

static struct error *load_file(const char *path, const struct import_options *options,
                               struct store *store)
{
    AUTO(buffer_free) struct buffer contents = {0};
    AUTO(image_close) struct file_image mapped = {0};
    if (!contents_map(path, &mapped))
        TRY(contents_read(path, &contents));
    struct import_input input = {path, mapped.bytes ? mapped.bytes : contents.data,
                                 mapped.bytes ? mapped.size : contents.size, options};
    return error_wrap(import_into(&input, store), "%s", path);
}

static bool is_program(const char *path)
{
    return strcmp(path, "-") != 0 && elf_has_magic(path);
}

static struct error *load_files(const char *const *paths, struct import_options options,
                                struct profile *profile)
{
    /* As with gprof and pprof, the program may be named before its profile. */
    if (!options.program && paths[1] && is_program(paths[0]))
        options.program = *paths++;
    AUTO(auto_store) struct store *whole = NULL;
    for (const char *const *path = paths; *path; path++) {
        progress_show("Reading %s", *path);
        AUTO(auto_store) struct store *store = store_new();
        TRY(load_file(*path, &options, store));
        vector_push(&profile->paths, xstrdup(*path));
        if (whole)
            store_copy(whole, store, NULL);
        else
            whole = TAKE(store);
    }
    profile->symbols = options.symbols ? xstrdup(options.symbols) : NULL;
    profile->sysroot = options.sysroot ? xstrdup(options.sysroot) : NULL;
    profile->keeps_interpreter = options.keeps_interpreter;
    struct error *error = profile_adopt(profile, TAKE(whole));
    return paths[1] ? error : error_wrap(error, "%s", paths[0]);
}

struct error *profile_read(const char *path, struct profile *profile)
{
    AUTO(auto_store) struct store *store = store_new();
    TRY(load_file(path, &(struct import_options){0}, store));
    return error_wrap(profile_adopt(profile, TAKE(store)), "%s", path);
}

struct error *profile_load(const char *const *paths, const struct import_options *options,
                           struct profile *profile)
{
    static const struct import_options no_options;
    static const char *const default_paths[] = {DEFAULT_RECORDING, NULL};
    bool named = paths && *paths;
    struct error *error =
        load_files(named ? paths : default_paths, options ? *options : no_options, profile);
    progress_end();
    if (error && !named && error->code == ENOENT) {
        error_free(error);
        return error_new("there is no " DEFAULT_RECORDING " here. Name a file, or make one with: "
                         "dwell record -- PROGRAM");
    }
    return error;
}
