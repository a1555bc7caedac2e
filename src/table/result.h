/* What a command has to say, as a table that table/print/print.h writes as text, JSON or CSV.
 *
 *     static const struct column columns[] = {
 *         {"wait_us", "Wait", COLUMN_TIME}, {"name", "Lock", COLUMN_NAME}};
 *     result_columns(result, columns, LENGTH(columns));
 *     result_row(result);
 *     result_number(result, "wait_us", nanoseconds);
 *     result_text(result, "name", name);
 *
 * A cell that is never set is null, and text leaves out a column that has no other. All texts are
 * copied, and may hold any bytes. A zeroed result is empty. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"
#include "query/amount.h"
#include "store/tables/metric.h"
#include "table/json.h"

#include <jansson.h>

enum column_type {
    COLUMN_TEXT,
    COLUMN_NAME, /* of a function: shortened to fit, and indented in a tree */
    COLUMN_PATH, /* loses its start to fit */
    COLUMN_ID,   /* a whole number that is no amount, such as a pid or a line */
    COLUMN_COUNT,
    COLUMN_TIME, /* set in nanoseconds, written in microseconds; its key ends in _us */
    COLUMN_BYTES,
    COLUMN_AMOUNT, /* one of those three, by the result's `unit`; a time's key gains _us */
    COLUMN_REAL,
    COLUMN_PERCENT,
    COLUMN_SHARE,  /* a percentage with an interval, which adds the keys KEY_low and KEY_high */
    COLUMN_CHANGE, /* the same, shown with its sign */
    COLUMN_FLAG,
    COLUMN_JSON, /* a list or an object; it has no title */
};

static inline bool column_holds_text(enum column_type type)
{
    return type == COLUMN_TEXT || type == COLUMN_NAME || type == COLUMN_PATH;
}

struct column {
    const char *key;   /* in JSON and CSV; one that begins with '_' is for text only */
    const char *title; /* in text; NULL leaves the column out there */
    enum column_type type;
    bool bar;       /* draws a percentage as a bar too */
    bool is_capped; /* a share whose margin would pass 100% is shown with both ends instead */
    int optional;   /* columns above 0 give way on a narrow terminal, the highest first */
};

struct cell {
    bool is_set;
    union {
        struct share share; /* a number is `share.percent` */
        double number;
        char *text;
        json_t *json;
    };
};

enum row_tone {
    TONE_PLAIN,
    TONE_FAINT,
    TONE_STRONG,
    TONE_GOOD,
    TONE_BAD,
};

struct row {
    size_t first_cell;
    uint32_t depth; /* in a tree, whose rows are in depth-first order and start at 0 */
    enum row_tone tone;
    bool minor;   /* text leaves it out, unless there is a --limit */
    char *suffix; /* for text: a faint word after the name, such as "(inlined)" */
    char *detail; /* for text: lines under the row */
};

struct result {
    char *key, *title;     /* `key` is a section's */
    enum metric_unit unit; /* of COLUMN_AMOUNT */
    bool is_tree;
    bool no_header;     /* text leaves the column titles out */
    bool limits_itself; /* its rows are those that --limit leaves, though there are more of them */
    size_t text_limit;  /* rows in text without --limit; 0: all */
    struct VECTOR(struct column) columns;
    struct VECTOR(struct row) rows;
    struct VECTOR(struct cell) cells;
    struct strings leads, notes, warnings;
    json_t *summary;
    struct VECTOR(struct result *) sections;
    size_t last_column; /* that was filled */
};

void result_free(struct result *result);

/* May be called several times, but before the first row. Keys and titles are not copied. */
void result_columns(struct result *result, const struct column *columns, size_t count);

/* Starts a row, which the calls below fill. The pointer lasts until the next row. */
struct row *result_row(struct result *result);
/* NAN leaves the cell null. Also sets a flag. */
void result_number(struct result *result, const char *key, double number);
/* NULL and "" leave the cell null. */
void result_text(struct result *result, const char *key, const char *text);
void result_share(struct result *result, const char *key, struct share share);
/* Takes the reference over. */
void result_json(struct result *result, const char *key, json_t *json);
/* Adds a line under the row, in text only. It is wrapped to fit. */
void result_detail(struct result *result, const char *format, ...) PRINTF_LIKE(2);

/* Text shows the leads, the title, the table, the notes, the sections and the warnings, in that
 * order. JSON holds the leads as summary.verdict, and leaves the title and the notes out. */
void result_lead(struct result *result, const char *format, ...) PRINTF_LIKE(2);
void result_title(struct result *result, const char *format, ...) PRINTF_LIKE(2);
void result_note(struct result *result, const char *format, ...) PRINTF_LIKE(2);
void result_warn(struct result *result, const char *format, ...) PRINTF_LIKE(2);
/* Sets a field of JSON's summary, and takes the reference over. */
void result_summary(struct result *result, const char *key, json_t *json);
/* A further table, owned by the result. JSON has its rows under `key`, unless that is NULL; CSV
 * leaves it out. */
struct result *result_section(struct result *result, const char *key, const char *title);

/* Copies the rows of a table, and marks them with `text` in a first column `key`. The result must
 * have no columns but those that this call gives it. */
void result_append_rows(struct result *result, const struct result *table, const char *key,
                        const char *text);

/* By a column's key, with or without its _us or _pct: amounts downward, texts and ids upward. In a
 * tree, siblings are sorted. Equal rows keep their order. */
MUST_USE struct error *result_sort(struct result *result, const char *key);

/* Keeps the rows whose name --search finds, and in a tree those above them. */
void result_search(struct result *result, const char *text);

/* A column's key as JSON and CSV have it. The caller frees it. */
char *result_column_key(const struct result *result, size_t column);
/* The type that a column has in this result, which is never COLUMN_AMOUNT. */
enum column_type result_column_type(const struct result *result, size_t column);

static inline const struct cell *result_cell(const struct result *result, const struct row *row,
                                             size_t column)
{
    return &result->cells.items[row->first_cell + column];
}

/* NAN becomes null. */
json_t *json_of_number(double number);
json_t *json_of_time(double nanoseconds);
