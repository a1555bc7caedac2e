#include "symbols/jit_map.h"

#include "base/clock.h"
#include "base/system/file.h"
#include "base/text/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum {
    LARGEST_MAP = 1 << 30,
    LARGEST_FUNCTION = 1 << 24,
};

static int compare_functions(const void *left, const void *right)
{
    const struct elf_symbol *a = left, *b = right;
    return COMPARE(a->range.start, b->range.start);
}

void jit_map_parse(const void *text, size_t size, struct jit_map *map)
{
    AUTO(lines_free) struct lines lines = lines_over(text, size);
    for (char *line; (line = lines_next(&lines));) {
        uint64_t start = strtoull(line, &line, 16), length = strtoull(line, &line, 16);
        if ((*line != ' ' && *line != '\t') || !length || length > LARGEST_FUNCTION)
            continue;
        line = text_trim(line);
        if (!*line)
            continue;
        vector_push(&map->names, xstrdup(line));
        vector_push(&map->functions,
                    (struct elf_symbol){{start, start + length}, *vector_last(&map->names)});
        map->longest = GREATER(map->longest, length);
    }
    vector_sort(&map->functions, compare_functions);
}

struct error *jit_map_read(const char *path, uint32_t owner, uint64_t since_unix_ns,
                           struct jit_map *map)
{
    struct stat status;
    AUTO_CLOSE int handle = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (handle < 0 || fstat(handle, &status))
        return errno == ENOENT ? NULL : error_errno("it cannot be opened");
    if (!S_ISREG(status.st_mode) || status.st_nlink != 1)
        return error_new("it is a link or not a regular file");
    if (status.st_uid != owner && status.st_uid != 0)
        return error_new("it belongs to another user");
    if (((uint64_t)status.st_mtime + 2) * SECOND < since_unix_ns)
        return error_new("it is older than the process");
    AUTO(buffer_free) struct buffer text = {0};
    AUTO_FREE char *checked = xformat("/proc/self/fd/%d", handle);
    TRY(file_read(checked, LARGEST_MAP, &text));
    jit_map_parse(text.data, text.size, map);
    return NULL;
}

void jit_map_free(struct jit_map *map)
{
    vector_free(&map->functions);
    strings_free(&map->names);
}

const char *jit_function_at(const struct jit_map *map, uint64_t address)
{
    const struct elf_symbol *all = map->functions.items;
    const char *name = NULL;
    for (size_t i = elf_symbols_count_up_to(&map->functions, address);
         i > 0 && address - all[i - 1].range.start < map->longest; i--) {
        if (!range_holds(all[i - 1].range, address))
            continue;
        if (name && strcmp(name, all[i - 1].name) != 0)
            return NULL;
        name = all[i - 1].name;
    }
    return name;
}
