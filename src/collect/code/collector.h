/* Keeps the code and source of the functions that were seen most. */
#pragma once

#include "collect/interface/collector.h"

struct code_options {
    bool no_source;
};

extern const struct collector collector_code;
