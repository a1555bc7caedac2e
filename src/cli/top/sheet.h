/* Lines of text for `dwell top`, of which some are rows that can be opened. They are written by the
 * printers of the other commands, which also make the program's names harmless. */
#pragma once

#include "table/print/terminal.h"

enum row_subject {
    SUBJECT_NONE,
    SUBJECT_FUNCTION,
    SUBJECT_THREAD,
    SUBJECT_PROCESS,
};

struct sheet_line {
    char *text; /* with styles */
    enum row_subject subject;
    const char *metric; /* by which its function is opened; NULL: the one in use */
    char *key;          /* the function's name, or the id */
    char *about;        /* what did not fit the row */
};

struct sheet {
    /* Write to this, and call sheet_take(). Its stream is the sheet's own. */
    struct terminal terminal;
    struct VECTOR(struct sheet_line) lines;
    char *written;
    size_t written_size, taken;
};

/* The sheet must not move afterwards. It takes its width and its styles from `like`. */
void sheet_open(struct sheet *sheet, struct terminal like);
void sheet_close(struct sheet *sheet);

/* Makes lines of what was written. */
void sheet_take(struct sheet *sheet);
void sheet_paragraph(struct sheet *sheet, enum style style, const char *text);
void sheet_blank(struct sheet *sheet);
/* Keeps the first lines. */
void sheet_cut(struct sheet *sheet, size_t count);

struct sheet_table {
    enum row_subject subject;
    const char *metric;
    const char *columns;   /* the keys of those to show, each between spaces; NULL: all */
    const char *favourite; /* the key of one that stays on a narrow screen, or NULL */
};

/* A line of titles, and one for each of the first `most` rows. It takes their details away. */
void sheet_add_table(struct sheet *sheet, struct result *result, const struct sheet_table *table,
                     size_t most);
