/* Makes any bytes into JSON text, and writes a large document one value at a time. */
#pragma once

#include "base/vector.h"

#include <jansson.h>
#include <stdio.h>

/* Bytes that are not UTF-8 become U+FFFD, and NULL becomes null. */
json_t *json_of_text(const char *text);
json_t *json_of_strings(const struct strings *strings);

/* On one line, with every control character escaped. `style` is 0 or JSON_COMPACT. */
void json_write(FILE *stream, const json_t *json, size_t style);
/* Writes `before` as it is, and then the value, whose reference it takes over. */
void json_print(FILE *stream, const char *before, json_t *json);
