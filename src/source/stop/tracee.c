#include "source/stop/tracee.h"

#include "process/procfs.h"
#include "process/remote_read.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

bool tracee_read(struct tracee tracee, uint64_t address, void *bytes, size_t size)
{
    return thread_read(tracee.tid, address, bytes, size) == size;
}

static uint64_t word_at(struct tracee tracee, const void *bytes, size_t index)
{
    uint64_t word = 0;
    size_t size = tracee_word_size(tracee);
    memcpy(&word, (const uint8_t *)bytes + index * size, size);
    return word;
}

bool tracee_read_words(struct tracee tracee, uint64_t address, uint64_t *words, size_t count)
{
    if (!tracee_read(tracee, address, words, count * tracee_word_size(tracee)))
        return false;
    while (count--)
        words[count] = word_at(tracee, words, count);
    return true;
}

bool tracee_write(struct tracee tracee, uint64_t address, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(long)) {
        size_t part = LESSER(size - at, sizeof(long));
        errno = 0;
        long word = part < sizeof word ? ptrace(PTRACE_PEEKDATA, tracee.tid, address + at) : 0;
        memcpy(&word, (const uint8_t *)bytes + at, part);
        if (errno || ptrace(PTRACE_POKEDATA, tracee.tid, address + at, word) != 0)
            return false;
    }
    return true;
}

size_t tracee_pack_words(struct tracee tracee, uint64_t *words, size_t count)
{
    size_t size = tracee_word_size(tracee);
    for (size_t i = 0; i < count; i++)
        memmove((uint8_t *)words + i * size, &words[i], size);
    return count * size;
}

bool thread_is_sandboxed(uint32_t tid)
{
    uint32_t own = (uint32_t)getpid();
    long mode = procfs_status_number(tid, "Seccomp");
    /* Before Linux 5.9 filters are not counted, and only the mode tells. */
    return mode > 0 && (mode != procfs_status_number(own, "Seccomp") ||
                        procfs_status_number(tid, "Seccomp_filters") >
                            procfs_status_number(own, "Seccomp_filters"));
}
