/* Something that can be added up, such as "cpu", "wait", "calls" or an event. "wall" is cpu plus
 * wait and "samples" counts the cpu samples; neither is stored. */
#pragma once

#include "store/schema.h"

enum metric_unit {
    UNIT_NANOSECONDS,
    UNIT_COUNT,
    UNIT_BYTES,
};

enum metric_quality {
    QUALITY_SAMPLED,
    QUALITY_EXACT,
    QUALITY_SIMULATED,
    QUALITY_ESTIMATED,
};

struct metric {
    text_id name;
    enum metric_unit unit;
    enum metric_quality quality;
};

TABLE(metric, TABLE_FACTS, FIELD_TEXT(name), FIELD_NUMBER(unit), FIELD_NUMBER(quality));
