/* Passes bytes and descriptors through a Unix socket. A peer that has gone raises no SIGPIPE. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool socket_send_all(int socket, const void *data, size_t size);

/* One byte goes with it. */
bool descriptor_send(int socket, int descriptor);
/* -1 if none came. It is closed on exec. */
int descriptor_receive(int socket);
