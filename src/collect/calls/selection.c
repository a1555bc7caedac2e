#include "collect/calls/selection.h"

#include "base/system/file.h"
#include "base/text/lines.h"

#include <string.h>

struct error *count_selection_open(struct count_selection *selection, const char *text)
{
    *selection = (struct count_selection){.has_pattern = text != NULL};
    if (!text)
        return NULL;
    pattern_compile(&selection->pattern, text);
    return pattern_fault(&selection->pattern, "in");
}

void count_selection_close(struct count_selection *selection)
{
    pattern_free(&selection->pattern);
}

bool count_selects_file(const struct count_selection *selection, const char *path, bool is_program)
{
    return selection->has_pattern ? pattern_matches(&selection->pattern, path_base(path))
                                  : is_program;
}

/* A name as a report shows it, such as draw(Mesh) or parse [json.c], selects its namesakes too. */
static bool is_long_form_of(const char *text, const char *name)
{
    return text_starts_with(text, name) &&
           (text_starts_with(text + strlen(name), " [") || text[strlen(name)] == '(');
}

bool count_selects_function(const struct count_selection *selection, const char *name)
{
    return selection->has_pattern && name &&
           (pattern_matches(&selection->pattern, name) ||
            is_long_form_of(selection->pattern.text, name));
}
