/* Writes a command so that a shell reads the same words back. */
#pragma once

#include "base/vector.h"

/* `command` ends with NULL. The caller frees the text. */
char *shell_words_join(char *const *command);
/* The reverse, for a line in which nothing is quoted, expanded or assigned. Otherwise it is false,
 * and `command` stays empty. */
bool shell_words_split_plain(const char *line, struct strings *command);
