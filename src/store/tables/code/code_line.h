/* The site of the kept code from an address up to the next such row. */
#pragma once

#include "store/tables/site.h"

struct code_line {
    module_id module;
    site_id site;
    uint64_t address;
};

TABLE(code_line, TABLE_FACTS, FIELD_ROW(module, module), FIELD_NEAR_ROW(site, site),
      FIELD_NEAR(address));
