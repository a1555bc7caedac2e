/* One line of the shell, cut into words. Nothing in it is expanded.
 *
 * Quotes keep spaces. A backslash quotes only a space, a quote, '#', '<', '>' or itself, so regular
 * expressions need no second one. '#', '<' and '>' are special only where a word begins, so C++
 * names need no quotes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

struct shell_line {
    struct strings words; /* followed by a NULL that is not counted */
    char *input, *output; /* the files after < and >, or NULL */
    bool appends;
};

/* The line needs shell_line_free() even after a failure. */
MUST_USE struct error *shell_line_parse(const char *text, struct shell_line *line);
void shell_line_free(struct shell_line *line);
/* Appends a word so that it is read back as it is. */
void shell_quote(struct buffer *text, const char *word);

/* Passes each line of a file that has words to `obey`, until that fails or sets `*done`, which may
 * be NULL. An error gets the file's name and the line's number. "-" is standard input. */
typedef struct error *shell_line_taker(void *context, const struct shell_line *line);
MUST_USE struct error *shell_read_script(const char *path, shell_line_taker *obey, void *context,
                                         const bool *done);
