/* The inside of a comparison: each function, line or lock of the base is paired with its
 * counterpart in the new profile, and each pair is tested for a real change. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/diff/series.h"

/* The chance that noise alone flags any row of a comparison; and, apart from that, a total. */
#define RISK_OF_ROWS 0.01
#define RISK_OF_TOTAL 0.01
/* Two single runs of one program may well differ in time by this factor. */
#define LONE_RUN_NOISE 1.5

struct pair {
    const struct item *items[SIDE_COUNT]; /* one may be NULL */
    struct amount *amounts[SIDE_COUNT];   /* for each run; zeros where there is no item */
    double share;                         /* of all rows of both sides */
    double risk;                          /* its part of RISK_OF_ROWS */
    struct diff_row row;
};

struct matching {
    struct diff_series series[SIDE_COUNT];
    const struct granularity *granularity;
    enum diff_basis basis;
    bool is_time; /* so the rows follow the machine's speed */
    struct VECTOR(struct pair) pairs;
    uint32_t *pair_of_item[SIDE_COUNT];
};

void matching_pair_items(struct matching *matching);
/* Fills each pair's difference. */
void matching_judge(struct matching *matching);
/* Points out the functions that only became inlined, or ceased to be. */
void matching_note_inlining(struct matching *matching);

/* Compares each side's amounts, one for each run. */
struct difference difference_of(const struct matching *matching,
                                struct amount *const amounts[SIDE_COUNT], enum diff_basis basis,
                                double risk);
/* Whether a change of time is too large for the noise that single runs hide. */
bool exceeds_lone_run_noise(const struct difference *difference);
