/* A source file of hot code, as it was when the recording ended. */
#pragma once

#include "store/tables/module.h"

struct source_file {
    module_id module;
    text_id path;
    uint32_t checksum; /* the CRC-32 of all its bytes */
    bool newer_than_module;
};

TABLE(source_file, TABLE_FACTS, FIELD_ROW(module, module), FIELD_TEXT(path), FIELD_NUMBER(checksum),
      FIELD_NUMBER(newer_than_module));
