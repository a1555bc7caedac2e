/* The signals that reach a recorder are read as data, so that none cuts a recording short. */
#pragma once

#include "base/error.h"

#include <signal.h>

/* Opens a signalfd. The signals stay blocked. The caller closes the descriptor. */
MUST_USE struct error *signals_catch(int *descriptor);
/* SIGUSR1, SIGUSR2, a signal that asks for an end, or 0 when there is no more. */
int signals_next(int descriptor);

bool signal_asks_for_end(int signal);
/* Drops the signals that are pending, and goes back to `mask`, but for SIGUSR1 and SIGUSR2. */
void signals_release(sigset_t *mask);
