#include "analysis/causes/words/shares.h"

#include "base/buffer.h"

void rank_causes(const double *shares, enum cause *ranked)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        size_t at = cause;
        for (; at && shares[ranked[at - 1]] < shares[cause]; at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = cause;
    }
}

char *list_intervals(const double *shares, const double *low, const double *high)
{
    enum cause ranked[CAUSE_COUNT];
    rank_causes(shares, ranked);
    struct buffer list = {0};
    for (size_t i = 0; i < CAUSE_COUNT && shares[ranked[i]] >= WORTH_A_WORD; i++) {
        enum cause cause = ranked[i];
        buffer_printf(&list, "%s%.0f%% ", i ? ", " : "", 100 * shares[cause]);
        if (high[cause] - low[cause] >= WORTH_A_WORD)
            buffer_printf(&list, "(%.0f to %.0f) ", 100 * low[cause], 100 * high[cause]);
        buffer_printf(&list, "%s", cause_phrase(cause));
    }
    return buffer_take_text(&list);
}

char *list_shares(const double *shares)
{
    return list_intervals(shares, shares, shares);
}
