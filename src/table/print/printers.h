/* The formats behind table/print/print.h, and what they share. */
#pragma once

#include "table/print/terminal.h"

void print_text(const struct result *result, const struct print_options *options, FILE *stream);
void print_markdown(const struct result *result, const struct print_options *options, FILE *stream);
void print_json(const struct result *result, const struct print_options *options, FILE *stream);
void print_csv(const struct result *result, const struct print_options *options, FILE *stream);

/* The part of a table that people are shown. */
struct excerpt {
    struct VECTOR(const struct row *) rows;
    struct VECTOR(size_t) columns;
};

void excerpt_choose(struct excerpt *excerpt, const struct result *result, long limit);
void excerpt_free(struct excerpt *excerpt);

/* A cell as people read it. `aside` is its interval, if it has one. */
struct cell_text {
    char value[48], aside[48];
};

/* For a cell that holds no text. */
struct cell_text cell_describe(const struct result *result, const struct row *row, size_t column,
                               bool unicode);

void table_print(const struct terminal *terminal, const struct result *result,
                 const struct excerpt *excerpt, size_t indent);

/* The lines that lead to each row of a tree, at most `width` columns of them. Returns whether the
 * tree was so deep that a row's only child is drawn straight below it. */
bool tree_guides(const struct excerpt *excerpt, size_t width, struct strings *guides);

/* The warnings of a result and of its sections, each once. */
void warnings_gather(const struct result *result, struct strings *warnings);
