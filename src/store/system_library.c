#include "store/system_library.h"

#include "base/system/file.h"
#include "base/text/lines.h"

static const char *const prefixes[] = {
    "libc.so",  "libc-",       "libm.so", "libm-",          "libmvec",    "libpthread",  "librt.so",
    "ld-",      "libstdc++",   "libc++",  "libgcc_s",       "libunwind.", "libquadmath", "libasan.",
    "libtsan.", "libgfortran", "libstd-", "libdwell-agent", "[vdso]",     "linux-vdso"};

bool module_is_system_library(const struct store *store, module_id module)
{
    const char *name = path_base(text_at(store, module_at(store, module)->path));
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return false;
}
