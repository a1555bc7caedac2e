#include "process/remote_read.h"

#include "base/system/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* The file stands for the address space of the moment when it was opened, so it cannot be kept over
 * an exec. */
static size_t read_from_file(uint32_t tid, const struct iovec *parts, size_t count, uint8_t *bytes)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/mem", tid);
    AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0) {
        /* The files of a thread that has exited belong to root. */
        AUTO_FREE char *pages = file_read_text("/proc/%u/statm", tid);
        errno = pages && *pages != '0' ? EPERM : ESRCH;
        return 0;
    }
    size_t done = 0;
    for (const struct iovec *part = parts; part < parts + count; part++) {
        errno = ESRCH; /* what an empty file means */
        ssize_t got = pread(memory, bytes + done, part->iov_len, (off_t)(uintptr_t)part->iov_base);
        done += (size_t)GREATER(got, 0);
        if (got != (ssize_t)part->iov_len)
            break;
    }
    return done;
}

size_t thread_read_parts(uint32_t tid, const struct iovec *parts, size_t count, void *bytes,
                         size_t size)
{
    ssize_t got = process_vm_readv((pid_t)tid, &(struct iovec){bytes, size}, 1, parts, count, 0);
    /* Older containers refuse the call, but not the file. */
    if (got < 0 && errno != EFAULT && errno != ESRCH)
        return read_from_file(tid, parts, count, bytes);
    return (size_t)GREATER(got, 0);
}

size_t thread_read(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
    return thread_read_parts(tid, &(struct iovec){(void *)(uintptr_t)address, size}, 1, bytes,
                             size);
}
