/* A member of a structure. A layout has none where the accesses could not be placed in it. */
#pragma once

#include "store/tables/causes/data_layout.h"

/* Of two uses of the same bytes, the greater counts. */
enum field_use {
    FIELD_UNTOUCHED,
    FIELD_COPIED,
    FIELD_LOADED, /* into a vector, and not followed further */
    FIELD_USED,   /* computed with, or given a computed value */
};

struct data_field {
    data_layout_id layout;
    text_id name, type;
    uint32_t offset, size;
    uint32_t used_bytes;
    enum field_use use;
};

TABLE(data_field, TABLE_FACTS, FIELD_ROW(layout, data_layout), FIELD_TEXT(name), FIELD_TEXT(type),
      FIELD_NUMBER(offset), FIELD_NUMBER(size), FIELD_NUMBER(used_bytes), FIELD_NUMBER(use));
