/* Steers a running recorder. It listens on an abstract socket named after its pid, and takes one
 * word from each caller of its own user or root. It answers "ok TEXT" or "error TEXT" when that has
 * taken effect. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum control_request {
    CONTROL_START,
    CONTROL_STOP,
    CONTROL_SNAPSHOT,
    CONTROL_FINISH,
};

/* The words for them, up to a NULL. */
const char *control_request_name(size_t index);

/* -1 when the name is taken, which leaves only signals to steer by. */
int control_listen(void);
/* A caller's descriptor, which control_answer() closes, or -1. */
int control_accept(int listener, enum control_request *request);
/* `error` is NULL for success. */
void control_answer(int caller, const struct error *error, const char *text);

/* A call has two halves. `connection` is readable when the answer has come. The caller closes it,
 * even after an error, and frees the answer. */
MUST_USE struct error *control_ask(pid_t recorder, enum control_request request, int *connection);
MUST_USE struct error *control_hear(int connection, char **answer);
