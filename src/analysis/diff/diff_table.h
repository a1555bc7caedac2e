/* Lays a comparison of two profiles out as a table and sentences for printing. */
#pragma once

#include "analysis/diff/gate.h"
#include "table/result.h"

/* Appends the verdict: a sentence on the whole, and one on the largest real change. */
void diff_describe(const struct diff *diff, struct strings *sentences);
/* The sentences on --fail-above. The caller frees them. */
char *gate_describe(const struct gate *gate, const struct diff *diff);
const char *gate_outcome_name(enum gate_outcome outcome);
/* "slower", "fewer", "noise" and so on. */
const char *verdict_word(enum diff_verdict verdict, enum metric_unit unit);

/* These go before diff_rows(). A NULL `granularity` means functions. */
void diff_columns(struct result *result, const struct diff *diff, const char *granularity);
void diff_rows(struct result *result, const struct diff *diff);
/* Adds the notes on what the intervals mean, and the warnings. */
void diff_notes(struct result *result, const struct diff *diff);
/* Sets the fields of a JSON object that say how the whole changed. */
void diff_summarise(json_t *object, const struct diff *diff);
