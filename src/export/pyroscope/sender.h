/* Pushes the windows of a continuous recording from a thread of its own, so that the recorder never
 * waits for the network. Says on standard error when the server fails and when it is back. */
#pragma once

#include "base/error.h"
#include "store/store.h"

struct sender;

/* Sends nothing, and starts no thread, before the first window. */
MUST_USE struct error *sender_open(const char *url, const char *name, struct sender **sender);
/* Takes the store over. Its one run gives the window's start and length. */
void sender_take(struct sender *sender, struct store *window);
/* Tries for a few seconds to send what is left, and says what could not be sent. */
void sender_close(struct sender *sender);
