/* What the format cannot check about a store: that its rows make sense together. */
#pragma once

#include "base/error.h"
#include "store/store.h"

/* Also makes metrics of one name one metric, and replaces enums from a newer dwell. */
MUST_USE struct error *profile_check(struct store *store);
/* The part of that which looks at samples, for a recording that is read in parts. */
MUST_USE struct error *profile_check_samples(const struct store *store);
