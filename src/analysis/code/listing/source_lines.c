#include "analysis/code/listing/source_lines.h"

#include "analysis/code/known_code.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "process/source_files.h"
#include "store/tables/code/source_text.h"

struct source_lines {
    char *path;
    struct map kept; /* by number */
    char *kept_doubt;
    struct strings from_disk;
    char *disk_doubt;
};

static bool lies_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

static bool is_inside(const char *real_path, const char *folder)
{
    AUTO_FREE char *real_folder = realpath(folder, NULL);
    return real_folder && lies_under(real_path, real_folder);
}

/* A map without '=' only allows its folder. */
static const char *new_folder(const char *map)
{
    const char *sign = strchr(map, '=');
    return !sign ? map : sign[1] ? sign + 1 : ".";
}

static char *mapped_path(const char *path, const struct source_search *search)
{
    for (size_t i = 0; i < search->map_count; i++) {
        const char *map = search->maps[i];
        AUTO_FREE char *old = xstrndup(map, strcspn(map, "="));
        if (strchr(map, '=') && lies_under(path, old))
            return xformat("%s%s%s", new_folder(map), path[strlen(old)] ? "/" : "",
                           path + strlen(old));
    }
    return xstrdup(path);
}

/* A recording may come from anyone, so its paths alone never decide what is read. */
static bool may_read(const char *real_path, const struct source_search *search)
{
    for (size_t i = 0; i < search->map_count; i++)
        if (is_inside(real_path, new_folder(search->maps[i])))
            return true;
    return is_inside(real_path, ".");
}

static void read_from_disk(struct source_lines *source, const struct module *module,
                           const struct source_file *recorded, const struct source_search *search)
{
    if (search->recorded_only) {
        source->disk_doubt = xformat("The recording lacks some lines of %s.", source->path);
        return;
    }
    AUTO_FREE char *path = mapped_path(source->path, search);
    AUTO_FREE char *real_path = realpath(path, NULL);
    if (!real_path || !may_read(real_path, search)) {
        source->disk_doubt = xformat(
            real_path ? "%s lies outside the current folder. To let dwell read it, name its folder "
                        "with --source-map FOLDER."
                      : "%s was not found. Say where it is now with --source-map OLD=NEW.",
            path);
        return;
    }
    AUTO(source_contents_free) struct source_contents contents = {0};
    AUTO_ERROR struct error *error = source_contents_read(real_path, &contents);
    if (error) {
        source->disk_doubt = xformat("%s.", error->message);
        return;
    }
    source->from_disk = contents.lines;
    contents.lines = (struct strings){0};
    if (recorded && recorded->checksum != contents.checksum)
        source->disk_doubt =
            xformat("%s has changed since the recording, so its lines may not match.", path);
    else if (recorded ? recorded->newer_than_module
                      : module->modified_ns && contents.modified_ns > module->modified_ns)
        source->disk_doubt = xformat(
            "%s is newer than the program. If it has changed, its lines may not match.", path);
}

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
    read_from_disk(source, module_at(store, module), recorded,
                   search ? search : &(struct source_search){0});
    return source;
}

void source_lines_free(struct source_lines *source)
{
    map_for_each (entry, &source->kept)
        free(entry->pointer);
    map_free(&source->kept);
    strings_free(&source->from_disk);
    free(source->path);
    free(source->kept_doubt);
    free(source->disk_doubt);
    free(source);
}

const char *source_line(struct source_lines *source, uint32_t number, const char **doubt)
{
    const char *kept = map_pointer(&source->kept, number);
    *doubt = kept ? source->kept_doubt : source->disk_doubt;
    if (kept)
        return kept;
    return number && number <= source->from_disk.count ? source->from_disk.items[number - 1] : NULL;
}
