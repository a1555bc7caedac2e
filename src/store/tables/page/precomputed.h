/* Something that the viewer's engine cannot work out in a browser, because it takes a file or a
 * library. `dwell view` adds these rows to the page, and no recording has them. */
#pragma once

#include "store/schema.h"

enum precomputed_kind {
    /* Of the code `key` at address `number`: for each instruction its struct and then its text. */
    PRECOMPUTED_INSTRUCTIONS,
    PRECOMPUTED_CODE_WARNING, /* why some code of the module `number` is missing */
    PRECOMPUTED_SOURCE_LINE,  /* line `number` of the file `key` */
    PRECOMPUTED_SOURCE_DOUBT, /* why the lines of the file `key` are missing or may not match */
    PRECOMPUTED_DEMANGLED,
};

struct precomputed {
    enum precomputed_kind kind;
    text_id key, value;
    uint64_t number;
};

TABLE(precomputed, TABLE_FACTS, FIELD_NUMBER(kind), FIELD_TEXT(key), FIELD_TEXT(value),
      FIELD_NEAR(number));
