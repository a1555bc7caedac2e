/* Libraries whose time is best understood at the line that called them. */
#pragma once

#include "store/tables/module.h"

/* The C, C++, Fortran and Rust runtimes, the vdso, and dwell's agent. */
bool module_is_system_library(const struct store *store, module_id module);
