#include "base/system/title.h"

#include "base/buffer.h"
#include "base/vector.h"

#include <string.h>
#include <sys/prctl.h>

static struct strings copies;
static char *command_line;
static size_t room;

char **title_prepare(char **arguments)
{
    command_line = *arguments;
    for (; *arguments; arguments++) {
        vector_push(&copies, xstrdup(*arguments));
        if (*arguments == command_line + room)
            room += strlen(*arguments) + 1;
    }
    vector_push(&copies, NULL);
    return copies.items;
}

void title_set(const char *name, char *const *words)
{
    prctl(PR_SET_NAME, name);
    AUTO(buffer_free) struct buffer text = {0};
    buffer_append_text(&text, name);
    for (; words && *words; words++)
        buffer_printf(&text, " %s", *words);
    if (room)
        *stpncpy(command_line, buffer_text(&text), room - 1) = '\0';
}
