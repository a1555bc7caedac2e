/* Reads a recording for a reader that does not ask when things happened, so that memory grows with
 * the distinct stacks and not with the length of the run. Each table's rules (store/schema.h) say
 * whether its rows are kept, dropped or joined. Once any are joined, the runs have no times. */
#pragma once

#include "base/error.h"
#include "store/store.h"

MUST_USE struct error *recording_read_summed(const void *data, size_t size, struct store *store);
