/* The signals that reach a recorder are read as data, so that none cuts a recording short. */
#pragma once

#include "base/error.h"

#include <signal.h>

struct signals {
    int descriptor;
    sigset_t before;
};

struct received_signal {
    int number;
    bool from_terminal; /* so the program got it too */
};

MUST_USE struct error *signals_catch(struct signals *signals);
void signals_release(struct signals *signals);
/* False when there is no more. Gives SIGUSR1, SIGUSR2, or a signal that asks for an end. */
bool signals_next(const struct signals *signals, struct received_signal *received);
