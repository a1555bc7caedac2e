/* Finds which recorded processes hold the ends of the pipes and sockets that threads wait on. It
 * takes no options. */
#pragma once

#include "collect/interface/collector.h"

extern const struct collector collector_endpoints;
