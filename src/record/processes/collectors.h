/* What /proc tells of each process beyond its name. None takes options. */
#pragma once

#include "collect/interface/collector.h"

extern const struct collector collector_arguments;
/* Whether a process is a server or a client, which says if a wait on a socket is for work. */
extern const struct collector collector_socket_roles;
/* The MPI rank of each process, for a recording of the launcher itself. */
extern const struct collector collector_ranks;
