/* An input is the size of a gmon.out in two bytes, that file, and then its program. */
#include "base/cursor.h"
#include "base/system/file.h"
#include "importing.h"

#include <sys/mman.h>

extern const struct importer importer_gmon;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor rest = cursor_over(data, size);
    struct cursor profile = cursor_slice(&rest, cursor_u16(&rest));
    AUTO_CLOSE int program = memfd_create("program", MFD_CLOEXEC);
    if (!file_write_all(program, rest.at, cursor_left(&rest)))
        abort();
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", program);
    return fuzz_importer(&importer_gmon, profile.at, cursor_left(&profile), path);
}
