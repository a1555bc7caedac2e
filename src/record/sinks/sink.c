#include "record/sinks/sink.h"

#include "base/text/lines.h"

#define SUFFIX ".dwell"

char *sink_path_with(const char *path, const char *word)
{
    size_t stem = strlen(path) - (text_ends_with(path, SUFFIX) ? strlen(SUFFIX) : 0);
    return xformat("%.*s.%s" SUFFIX, (int)stem, path, word);
}

char *sink_snapshot_path(const char *path, unsigned number)
{
    AUTO_FREE char *word = xformat("snapshot-%u", number);
    return sink_path_with(path, word);
}
