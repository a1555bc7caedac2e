/* A build's log, as dwell sweep reads it. */
#include "fuzz.h"
#include "import/remarks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(remarks_free) struct remarks remarks = {0};
    remarks_parse(data, size, &remarks);
    return 0;
}
