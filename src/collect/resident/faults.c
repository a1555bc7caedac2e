#include "collect/resident/faults.h"

#include "base/system/search_path.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    FULL_RATE = 1000,
    SPARE_PERIOD = 509,
};

static bool is_static_or_32_bit(const char *program)
{
    AUTO_FREE char *path = search_path_find(program);
    AUTO_CLOSE int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    Elf64_Ehdr header;
    if (file < 0 || pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    Elf64_Phdr segment;
    for (size_t i = 0; header.e_ident[EI_CLASS] == ELFCLASS64 && i < header.e_phnum; i++)
        if (pread(file, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) ==
                sizeof segment &&
            segment.p_type == PT_INTERP)
            return false;
    return true;
}

/* A rate makes the kernel start from every fault, which costs short processes dearly. */
struct extra_event fault_event_for(const char *program)
{
    struct extra_event event = {
        .attributes = {.type = PERF_TYPE_SOFTWARE,
                       .config = PERF_COUNT_SW_PAGE_FAULTS,
                       .sample_period = SPARE_PERIOD,
                       .exclude_hv = 1},
        .name = "page-faults",
        .optional = true,
    };
    if (!program || is_static_or_32_bit(program)) {
        event.attributes.freq = 1;
        event.attributes.sample_freq = FULL_RATE;
    }
    return event;
}
