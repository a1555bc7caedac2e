/* The other end of each connected local or loopback socket, from the kernel's sock_diag. It lists
 * only the recorder's own network namespace. */
#pragma once

#include "base/map.h"

/* As a peer: the connection leads to another machine. */
#define PEER_REMOTE UINT64_MAX

/* These map the inode of each socket that they can answer for to that of its peer. */
void socket_peers_add_unix(struct map *peers);
void socket_peers_add_tcp(struct map *peers);
