#include "collect/code/kept_source.h"

#include "code/routine.h"
#include "process/source_files.h"
#include "store/tables/code/source_text.h"

#include <sys/stat.h>
#include <unistd.h>

static void want(struct wanted_source *wanted, module_id module, text_id file, uint32_t line)
{
    if (!file || !line)
        return;
    struct map_entry *entry = map_insert(&wanted->files, map_key_pair(module, file));
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct addresses));
    vector_push((struct addresses *)entry->pointer, line);
}

void wanted_source_add(struct wanted_source *wanted, const struct store *store, module_id module,
                       site_id site)
{
    for (; site; site = site_at(store, site)->inlined_at) {
        const struct site *row = site_at(store, site);
        const struct function *function = function_at(store, row->function);
        want(wanted, module, row->file, row->line);
        want(wanted, module, function->file, function->line);
    }
}

/* A program's debug information may name any file. Where the program is another user's, it gets
 * only what that user could have read, and no link is followed. A script has no `elf`, and only
 * root can record another user's. */
static bool read_for(const struct elf_module *elf, const char *path,
                     struct source_contents *contents)
{
    struct stat program;
    bool is_known = elf && stat(elf_module_path(elf), &program) == 0 &&
                    program.st_ino == elf_module_identity(elf)->inode;
    bool is_trusted =
        elf ? is_known && (program.st_uid == geteuid() || program.st_uid == 0) : geteuid() != 0;
    AUTO_FREE char *real_path = is_trusted ? realpath(path, NULL) : NULL;
    AUTO_ERROR struct error *error = source_contents_read(real_path ? real_path : path, contents);
    return !error &&
           (is_trusted || contents->is_public || (is_known && contents->owner == program.st_uid));
}

static void keep_text(struct store *store, source_file_id file, const struct strings *lines,
                      struct addresses *numbers)
{
    addresses_sort_unique(numbers);
    for (size_t first = 0, end; first < numbers->count; first = end) {
        for (end = first + 1; end < numbers->count; end++)
            if (numbers->items[end] - numbers->items[end - 1] > SOURCE_LONGEST_GAP + 1)
                break;
        AUTO(buffer_free) struct buffer text = {0};
        uint64_t last = LESSER(numbers->items[end - 1], lines->count);
        for (uint64_t number = numbers->items[first]; number <= last; number++)
            buffer_printf(&text, "%s\n", lines->items[number - 1]);
        if (text.size)
            source_text_intern(
                store, &(struct source_text){file, (uint32_t)numbers->items[first],
                                             text_intern_bytes(store, text.data, text.size)});
    }
}

void wanted_source_keep(struct wanted_source *wanted, struct store *store,
                        const struct modules *modules, bool with_text)
{
    map_for_each (entry, &wanted->files) {
        module_id module = (module_id)(entry->key >> 32);
        text_id path = (text_id)entry->key;
        AUTO(source_contents_free) struct source_contents contents = {0};
        /* A relative path counts from a build folder that is not known. */
        if (*text_at(store, path) != '/' ||
            !read_for(modules_elf(modules, module), text_at(store, path), &contents))
            continue;
        uint64_t built_ns = module_at(store, module)->kind == MODULE_SCRIPT
                                ? run_at(store, run_end(store) - 1)->started_unix_ns
                                : module_at(store, module)->modified_ns;
        bool is_newer = contents.modified_ns > built_ns;
        source_file_id file = source_file_intern(
            store, &(struct source_file){module, path, contents.checksum, is_newer});
        if (with_text)
            keep_text(store, file, &contents.lines, entry->pointer);
    }
}

void wanted_source_free(struct wanted_source *wanted)
{
    map_for_each (entry, &wanted->files) {
        vector_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&wanted->files);
}
