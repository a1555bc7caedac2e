/* Files of /proc, in which a program chooses its own name and those of its mappings. */
#include "base/text/lines.h"
#include "fuzz.h"
#include "process/procfs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    struct procfs_stat stat;
    if (procfs_parse_stat(text, &stat) && !memchr(stat.name, '\0', sizeof stat.name))
        abort();
    procfs_field_number(text, "RssAnon", 10);
    AUTO(lines_free) struct lines lines = lines_over(data, size);
    for (const char *next; (next = lines_next(&lines));) {
        /* A copy of the exact size lets a sanitizer see a read past its end. */
        AUTO_FREE char *line = xstrdup(next);
        struct maps_line parsed;
        if (procfs_parse_maps_line(line, &parsed) && strlen(parsed.map.path) > strlen(line))
            abort();
    }
    return 0;
}
