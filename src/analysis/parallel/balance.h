/* What --view balance sets against each other. */
#pragma once

#include <stddef.h>

/* The values of --across, up to a NULL. */
const char *balance_across_name(size_t index);
