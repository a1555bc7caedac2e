/* The verdict and the findings of `dwell explain`. */
#include "report/viewer/payload.h"

void payload_add_explanation(struct payload *payload)
{
    payload_set(
        payload, "explanation",
        json_pack("{sn si s[] s[] s[]}", "verdict", "elapsed", 0, "parts", "findings", "notes"));
}
