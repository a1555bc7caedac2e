/* Writes a command so that a shell reads the same words back. */
#pragma once

/* `command` ends with NULL. The caller frees the text. */
char *shell_words_join(char *const *command);
