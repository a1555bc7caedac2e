/* Puts a division of time among the causes into words. Each array is by cause. */
#pragma once

#include "analysis/causes/findings.h"

#define WORTH_A_WORD 0.03 /* a smaller share is left out */

/* The causes from the largest share to the smallest. */
void rank_causes(const double *shares, enum cause *ranked);
/* "70% (60 to 85) waiting for memory, 30% (15 to 40) computing". The caller frees it. */
char *list_intervals(const double *shares, const double *low, const double *high);
/* The same without intervals. */
char *list_shares(const double *shares);
