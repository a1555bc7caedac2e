/* glibc registers a list with the kernel that lies a little way into the thread's control block,
 * and the block starts with a pointer to itself, which it repeats two words later. */
#include "collect/probe/thread_pointer.h"

#include "process/live_files.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    BLOCK_ALIGNMENT = 64,
    SEARCHED_WORDS = 128
};

uint64_t thread_pointer_find(uint32_t pid, uint32_t tid)
{
    uintptr_t list;
    size_t size;
    uint64_t words[SEARCHED_WORDS];
    if (syscall(SYS_get_robust_list, tid, &list, &size) || list < sizeof words)
        return 0;
    uint64_t start = list - list % BLOCK_ALIGNMENT - sizeof words;
    if (process_read(pid, start, words, sizeof words) != sizeof words)
        return 0;
    for (size_t i = 0; i < SEARCHED_WORDS; i += BLOCK_ALIGNMENT / sizeof *words)
        if (words[i] == start + i * sizeof *words && words[i + 2] == words[i])
            return words[i];
    return 0;
}
