#include "record/count/selection.h"

#include "base/file.h"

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

bool count_selects_function(const struct count_selection *selection, const char *name)
{
    return selection->has_pattern && name && pattern_matches(&selection->pattern, name);
}
