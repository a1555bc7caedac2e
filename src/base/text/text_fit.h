/* Shortens text to a number of columns. */
#pragma once

#include <stddef.h>

/* The columns that it fills in a terminal. */
size_t text_width(const char *text);
/* Each returns a new text of at most `width` columns. A name first loses the insides of its
 * template arguments and parameters, and then its middle; a path loses its start. */
char *text_fit(const char *text, size_t width);
char *text_fit_name(const char *name, size_t width);
char *text_fit_path(const char *path, size_t width);
