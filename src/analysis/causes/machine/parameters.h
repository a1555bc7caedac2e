/* The recorder times each probe on one model of the machine. The real machine may differ from that
 * within ranges; a parameter set is one such machine, and gives a probe's cycles on it. */
#pragma once

#include "analysis/causes/findings.h"
#include "base/random.h"
#include "store/tables/causes/probe.h"

struct parameter_set {
    /* What each costs, as a multiple of what the recorder took it to. */
    double core, branches, memory, sharing;
    double disorder;   /* the share of a probe's doubtful mispredictions that happened */
    double unmodelled; /* time that the model has no name for, as a multiple of computing */
    double likelihood; /* before any evidence; sets from the far ends of a range have less */
};

/* The recorder's own. */
extern const struct parameter_set recorded_parameters;

/* Only a measured speed can show unmodelled time. */
struct parameter_set parameters_draw(struct random *random, bool has_speed);
/* A factor around 1, which half of the time is within about `spread` of it. */
double draw_factor(struct random *random, double spread);

struct cause_cycles {
    double of[CAUSE_COUNT], all;
};

struct cause_cycles probe_split(const struct probe *probe, const struct parameter_set *set);
/* The cycles that it would take with the remedy; 0 where that does not apply. */
double probe_remedied(const struct probe *probe, enum remedy remedy,
                      const struct parameter_set *set);

/* How much a probe is believed. Later ones know more; 0 is for one that is ignored. */
double probe_weight(const struct probe *probe);
double probe_cycles(const struct probe *probe);
