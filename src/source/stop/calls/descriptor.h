/* What another process's descriptor leads to, as far as that decides how a call on it ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct descriptor {
    uint32_t tid;
    int number;
};

enum descriptor_type {
    DESCRIPTOR_OTHER,
    DESCRIPTOR_PIPE,
    DESCRIPTOR_SOCKET,
    DESCRIPTOR_ENDLESS, /* /dev/zero, /dev/full, /dev/random and /dev/urandom */
    DESCRIPTOR_TERMINAL,
    DESCRIPTOR_DEVICE,
};

enum descriptor_type descriptor_type(struct descriptor descriptor);
bool descriptor_blocks(struct descriptor descriptor);
/* Whether it is a socket, and the kernel's name for its protocol holds `part`. */
bool descriptor_has_protocol(struct descriptor descriptor, const char *part);
/* Of a socket: false if it carries datagrams. */
bool descriptor_is_byte_stream(struct descriptor descriptor);
/* Its text in /proc/PID/fdinfo, or NULL. The caller frees it. */
char *descriptor_facts(struct descriptor descriptor);

/* These need pidfd_getfd, and give 0 without it. */
/* How many bytes a read waits for: a socket's SO_RCVLOWAT, or a terminal's VMIN. */
uint64_t descriptor_low_water(struct descriptor descriptor);
/* SO_RCVTIMEO or SO_SNDTIMEO of a socket, or a terminal's VTIME, in nanoseconds. */
uint64_t descriptor_timeout(struct descriptor descriptor, int option);
