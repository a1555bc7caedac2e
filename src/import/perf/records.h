/* Goes through the records of a perf.data file, and unpacks the compressed ones. */
#pragma once

#include "import/perf/file.h"

/* The record begins with its header, and is valid during the call. */
typedef struct error *perf_record_visitor(void *context, struct cursor record);

/* An error says at which offset it arose. A last record that is not whole sets file->is_cut. */
MUST_USE struct error *perf_records_visit(struct perf_file *file, perf_record_visitor *visit,
                                          void *context);
