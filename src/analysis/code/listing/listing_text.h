/* Prints a function's annotated source or assembly to a terminal. */
#pragma once

#include "analysis/code/listing/annotation.h"
#include "table/print/terminal.h"

struct listing_page {
    struct terminal terminal;
    const struct annotation *annotation;
    enum metric_unit unit;
    bool fold; /* leaves out the cold parts of a long listing */
};

/* Each returns whether it left anything out. */
bool listing_source(const struct listing_page *page);
/* With `beside_source`, each run of instructions has its line to the left. */
bool listing_assembly(const struct listing_page *page, bool beside_source);
