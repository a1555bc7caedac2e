/* Consecutive lines of a source file, each ended by a newline. */
#pragma once

#include "store/tables/source_file.h"

/* A run has this property when it was recorded with --no-source. */
#define PROPERTY_NO_SOURCE "no source"

struct source_text {
    source_file_id file;
    uint32_t first_line;
    text_id lines;
};

TABLE(source_text, TABLE_FACTS, FIELD_ROW(file, source_file), FIELD_NUMBER(first_line),
      FIELD_TEXT(lines));
