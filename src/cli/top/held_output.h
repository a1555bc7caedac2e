/* Holds back what the program and dwell write to the terminal, while the live view covers it.
 *
 * They write to a pseudo-terminal instead, so that they buffer and colour their output as usual.
 * A process of its own, the holder, empties that. It is outside job control and outlives dwell, so
 * nothing that happens to dwell blocks the program or loses its output. */
#pragma once

#include "base/error.h"

struct held_output {
    int terminal; /* the real one */
    int master, holder;
    int errors;       /* the real standard error, if it was replaced; or -1 */
    bool takes_input; /* the program's standard input was replaced too */
    bool is_held;
    struct held_bytes *bytes;
};

/* Replaces those standard descriptors that lead to `terminal`, and starts holding. Without a
 * program that is only standard error. Call it before any thread is started. Should dwell die while
 * output is held, `rescue` is written ahead of that. */
MUST_USE struct error *held_output_open(struct held_output *output, int terminal, bool has_program,
                                        const char *rescue);
/* Letting go returns once all so far is written. Later output then passes straight through. */
void held_output_hold(struct held_output *output, bool holds);
/* Gives dwell its standard error back. The holder lets go, and ends with the last writer. */
void held_output_close(struct held_output *output);

/* What is held now. It is not a C string. */
const char *held_output_text(const struct held_output *output, size_t *size);
/* It must soon be let go, or the program has to wait. */
bool held_output_is_filling(const struct held_output *output);

void held_output_follow_size(const struct held_output *output);
/* As if typed to the program. A size of 0 is the end of the file. */
void held_output_type(const struct held_output *output, const char *text, size_t size);
