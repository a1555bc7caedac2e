/* Python's frames among the native ones, and its GIL as a lock. See docs/internals/python.md. */
#pragma once

#include "collect/interface/collector.h"

/* It takes no options. */
extern const struct collector collector_python;
