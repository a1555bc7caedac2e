/* The options of the commands that record. Each group is for a struct record_options. */
#pragma once

#include "cli/option.h"
#include "record/record.h"

/* What to record, and for how long. */
extern const struct option_group target_option_group;
/* What to measure. These suit any command that runs a program under the recorder. */
extern const struct option_group sampling_option_group;
