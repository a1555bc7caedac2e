/* A build's log, as dwell sweep reads it. */
#include "analysis/code/remarks.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(remarks_free) struct remarks remarks = {0};
    remarks_parse(data, size, &remarks);
    return 0;
}
