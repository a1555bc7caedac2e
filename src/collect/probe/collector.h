/* Emulates forward from some of the samples, to find out why their code is slow. */
#pragma once

#include "collect/interface/collector.h"

struct probe_options {
    bool disabled;
};

extern const struct collector collector_probe;
