#include "cli/report_file.h"

#include "base/system/file.h"
#include "import/load.h"
#include "table/output.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *path_option(const struct command *command, const void *settings,
                               const char *name)
{
    for (const struct option_use *use = command->options; use->group; use++)
        for (const struct option_spec *option = use->group->options; option->name; option++)
            if (option->type == OPTION_PATH && !strcmp(option->name, name))
                return *(const char *const *)((const char *)settings + use->offset +
                                              option->offset);
    return NULL;
}

struct error *report_file_begin(const struct command *command, const void *settings,
                                const struct words *operands, const char **emptied)
{
    const char *path = path_option(command, settings, "report");
    struct stat status;
    bool exists = path && stat(path, &status) == 0;
    /* Opening a pipe would wait for its reader, and closing it would end that. */
    if (!path || (exists && S_ISFIFO(status.st_mode)))
        return NULL;
    AUTO(output_close) struct output output = {0};
    TRY(output_open(&output, path, stdout));
    if (!output.file.temporary)
        return NULL;

    const char *recording = path_option(command, settings, "output");
    recording = recording ? recording : DEFAULT_RECORDING;
    if (!strcmp(path, recording) || file_is_same(path, recording))
        return error_new("--report %s would overwrite the recording", path);
    vector_for_each (operand, operands)
        exists &= !file_is_same(path, *operand);
    if (!exists)
        return NULL;
    /* Not removed, since the new report is to have its permissions. */
    TRY(output_finish(&output));
    *emptied = path;
    return NULL;
}

void report_file_end(const char *emptied)
{
    struct stat status;
    if (emptied && lstat(emptied, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size)
        unlink(emptied);
}
