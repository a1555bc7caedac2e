/* Gives generated code the names and lines in its runtime's jitdump file. The runtime announces the
 * file by mapping it as code. */
#pragma once

#include "collect/interface/collector.h"

/* It takes no options. */
extern const struct collector collector_jitdump;
