/* Decodes a pprof message within bounded memory. */
#pragma once

#include "base/error.h"
#include "profile.pb-c.h"

bool pprof_wire_recognise(const uint8_t *data, size_t size);
/* An error gives the offset of the field that is broken. */
MUST_USE struct error *pprof_wire_decode(const uint8_t *data, size_t size,
                                         Pprof__Profile **profile);
void pprof_wire_free(Pprof__Profile **profile);
