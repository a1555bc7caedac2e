/* Stands in for libFuzzer: runs the target once on each file that is named. */
#include "base/system/file.h"
#include "fuzz.h"

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++) {
        AUTO(buffer_free) struct buffer contents = {0};
        struct error *error = file_read(paths[i], SIZE_MAX, &contents);
        if (error)
            return error_report(error, 2);
        /* A copy of the exact size lets a sanitizer see a read past its end. */
        AUTO_FREE uint8_t *data = xmemdup(buffer_text(&contents), contents.size);
        LLVMFuzzerTestOneInput(data, contents.size);
    }
    return 0;
}
