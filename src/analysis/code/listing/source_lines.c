#include "analysis/code/listing/source_lines.h"

#include "analysis/code/known_code.h"
#include "analysis/code/listing/disk_source.h"
#include "base/text/lines.h"
#include "store/tables/code/source_text.h"

struct source_lines {
    char *path;
    struct map kept; /* by number */
    char *kept_doubt;
    struct disk_source disk;
};

static void read_kept(struct source_lines *source, const struct store *store, source_file_id file)
{
    table_for_each (text, source_text, store) {
        if (text->file != file)
            continue;
        AUTO(lines_free)
        struct lines lines = lines_over(text_at(store, text->lines), text_size(store, text->lines));
        for (const char *line; (line = lines_next(&lines));) {
            struct map_entry *entry =
                map_insert(&source->kept, text->first_line + lines.number - 1);
            if (!entry->pointer)
                entry->pointer = xstrdup(line);
        }
    }
}

struct source_lines *source_lines_of(struct code_index *index, module_id module, const char *path,
                                     const struct source_search *search)
{
    const struct store *store = index->query->store;
    struct map_entry *entry = string_map_insert(&index->sources, TEXT_KEY(path, module));
    if (entry->pointer)
        return entry->pointer;
    struct source_lines *source = entry->pointer = xcalloc(1, sizeof *source);
    source->path = xstrdup(path);
    source_file_id file = source_file_end(store) - 1;
    while (file && (source_file_at(store, file)->module != module ||
                    strcmp(text_at(store, source_file_at(store, file)->path), path) != 0))
        file--;
    const struct source_file *recorded = file ? source_file_at(store, file) : NULL;
    if (recorded)
        read_kept(source, store, file);
    if (recorded && recorded->newer_than_module)
        source->kept_doubt = xformat("%s was newer than the program when it was recorded. If it "
                                     "had changed, its lines may not match.",
                                     path);
    disk_source_read(&source->disk, path, module_at(store, module), recorded,
                     search ? search : &(struct source_search){0});
    return source;
}

void source_lines_free(struct source_lines *source)
{
    map_free_with_pointers(&source->kept);
    strings_free(&source->disk.lines);
    free(source->path);
    free(source->kept_doubt);
    free(source->disk.doubt);
    free(source);
}

const char *source_line(struct source_lines *source, uint32_t number, const char **doubt)
{
    const char *kept = map_pointer(&source->kept, number);
    *doubt = kept ? source->kept_doubt : source->disk.doubt;
    if (kept)
        return kept;
    return number && number <= source->disk.lines.count ? source->disk.lines.items[number - 1]
                                                        : NULL;
}
