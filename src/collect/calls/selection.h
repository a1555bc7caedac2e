/* Which functions have their calls counted: the program's own, or those that --in selects by their
 * name or their file's. */
#pragma once

#include "base/text/pattern.h"

struct count_selection {
    struct pattern pattern;
    bool has_pattern;
};

/* `text` may be NULL, and must outlive the selection. */
MUST_USE struct error *count_selection_open(struct count_selection *selection, const char *text);
void count_selection_close(struct count_selection *selection);

bool count_selects_file(const struct count_selection *selection, const char *path, bool is_program);
/* By its readable name, which may be NULL. */
bool count_selects_function(const struct count_selection *selection, const char *name);
