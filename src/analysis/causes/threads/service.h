/* A service runs for as long as it is left to, so what is explained is its busy time: that of all
 * threads, running or blocked, while they do not wait for work. */
#pragma once

#include "analysis/causes/words/draft.h"

/* Makes the effects of the hotspots shares of the time in which some thread was busy. */
void service_weigh(struct attribution *attribution);
/* False if no wait of the hotspot is for a lock of the program's own making. */
bool describe_own_lock(struct finding_draft *draft);
/* Once the findings are in order, adds the idle time and the verdict. */
void service_conclude(struct attribution *attribution, struct explanation *explanation);
