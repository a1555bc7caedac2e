/* Unwinds the stack of a record that ends in one. */
#pragma once

#include "collect/agent/reader.h"
#include "collect/interface/host.h"

/* The outer parts of deep stacks and the frames of scripts, each until the record with the rest
 * comes. Starts zeroed. */
struct stack_pieces {
    struct map by_thread; /* and by type of record */
};

void stack_pieces_add(struct stack_pieces *pieces, const struct agent_message *message);
void stack_pieces_free(struct stack_pieces *pieces);

/* Leaves out the agent's own frames. */
stack_id agent_stack_unwind(const struct collector_host *host, struct stack_pieces *pieces,
                            const struct agent_message *message);
