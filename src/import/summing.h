/* Reads a recording for a reader that does not ask when things happened. Once the samples are
 * many, those of one thread, stack and measure become one row, so that memory grows with the
 * distinct stacks and not with the length of the run. Its runs then have no times. */
#pragma once

#include "base/error.h"
#include "store/store.h"

MUST_USE struct error *recording_read_summed(const void *data, size_t size, struct store *store);
