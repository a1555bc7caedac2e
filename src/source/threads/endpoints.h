/* Numbers the ends of pipes and sockets, so that the same end has one number in every process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The low two bits of a number. The rest is an inode. */
enum endpoint_type {
    ENDPOINT_PIPE_READ,
    ENDPOINT_PIPE_WRITE,
    ENDPOINT_SOCKET,
    ENDPOINT_EVENTFD, /* all have one inode, so those of a process count as one */
};

static inline uint64_t endpoint_number(uint64_t inode, enum endpoint_type type)
{
    return inode << 2 | type;
}

static inline enum endpoint_type endpoint_type_of(uint64_t number)
{
    return (enum endpoint_type)(number & 3);
}

/* `link` is under /proc/PID/fd, and `target` is what it reads. 0 for any other kind of file. */
uint64_t endpoint_of_link(uint32_t pid, const char *link, const char *target);
uint64_t endpoint_of_descriptor(uint32_t pid, uint32_t tid, int descriptor);
