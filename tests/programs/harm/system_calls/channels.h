/* Pipes, sockets, terminals and files for one round, and what a peer does with them. */
#pragma once

#include "trial.h"

/* Has a descriptor closed at the end of the round, or at once. */
int keep(int descriptor);
void close_kept(int descriptor);

/* These set the trial's two ends, and return the near one. */
int pipe_to_peer(void);
int pipe_from_peer(void);
int unix_stream(void);
int unix_datagrams(void);
int tcp_stream(void);
int terminal(void);

/* A listening socket, on the loopback device or with an abstract name, that queues one client. */
int listener(int family);
int client_of(int listening);
int empty_file(void);
int pattern_file(void);

/* To the round's delay. */
void set_timeout(int socket, int option);
/* Writes until a write would block. */
void fill(int descriptor);
/* Reads until a read would block, and returns how much there was. */
long drain(int descriptor);
void write_pattern(int descriptor, long from, long to);
void expect_pattern(int descriptor, long from, long to);

/* Errands. The first two pause for the round's delay in the middle of the trial's `size`. */
void peer_reads(void);
void peer_writes(void);
void peer_writes_a_byte(void);
