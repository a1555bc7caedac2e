/* The analysis behind --snapshot-over. It is here because the recorder runs it, and it belongs to
 * the reading side. */
#pragma once

#include "record/sinks/trigger.h"

incident_finder incidents_find;
