/* A runtime's jitdump file. */
#include "collect/jitdump/dump.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(jitdump_free) struct jitdump dump = {0};
    struct cursor bytes = cursor_over(data, size);
    error_free(jitdump_read(&dump, &bytes));
    struct jit_placement found = jitdump_find(&dump, 0x1004, UINT64_MAX);
    if (found.code)
        jit_line_at(found.code, 4);
    return 0;
}
