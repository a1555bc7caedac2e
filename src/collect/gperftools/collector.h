/* Keeps the file that libprofiler was asked for up to date, so that it is valid whenever the
 * program is killed. */
#pragma once

#include "collect/interface/collector.h"

/* Its options are a pointer to the open struct profiler_service. */
extern const struct collector collector_gperftools;
