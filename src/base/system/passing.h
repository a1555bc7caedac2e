/* Passes a descriptor through a Unix socket, along with one byte. */
#pragma once

#include <stdbool.h>

bool descriptor_send(int socket, int descriptor);
/* -1 if none came. It is closed on exec. */
int descriptor_receive(int socket);
