/* A code object of 3.10 knows only its plain name. Its qualified one follows from the classes and
 * functions that its first line lies in. */
#pragma once

#include "base/vector.h"

struct python_scopes;

struct python_scopes *python_scopes_of_lines(const struct strings *lines);
/* There are none in a file that cannot be read. */
struct python_scopes *python_scopes_of_file(const char *path);
void python_scopes_free(struct python_scopes *scopes);

/* NULL if the source has no such definition on that line. The caller frees it. */
char *python_scopes_qualify(const struct python_scopes *scopes, const char *name,
                            uint32_t first_line);
