/* The body of a trace is its distinct instructions. This finds what each does from one turn of its
 * loop to the next: how its address moves, and whether it is a link in a chain of dependences. */
#pragma once

#include "emulate/model/trace.h"

struct body_instruction {
    const struct decoded_instruction *decoded;
    uint32_t first_step, last_step;
    uint32_t runs, misses; /* the second are mispredictions */
    bool is_owned;
    bool tests_data, has_data_address;
    bool is_doubtful;    /* a branch that goes either way, on data that the function rewrites */
    uint32_t kind_tests; /* runs in which it tests the small value that the branch before did */

    /* Of its addresses, or else of the register that it updates. */
    uint64_t value;
    int64_t step;
    uint32_t steady_runs, moving_runs;
    bool is_beyond_stack, stores;
    uint8_t size;
    uint64_t bits;     /* of all that it loaded */
    float miss_cycles; /* of the lines that it fetches */

    uint64_t divisor;       /* tells where its latest one came from */
    uint32_t same_divisors; /* as its own last time, or as the division before */
    bool has_odd_divisor;   /* of an integer division: not just powers of two */

    bool is_in_chain;      /* it needs its own earlier result, and is no mere counter */
    bool needs_chain;      /* in most turns of some chain's loop */
    bool is_in_recurrence; /* its chain mixes operators, so its turns cannot be regrouped */
    bool is_in_search;     /* its chain goes through loads, and decides when the loop ends */
    uint16_t links;        /* of its chain, without moves */
    bool follows_list;     /* a load whose chain is nothing but itself */
};

struct body {
    struct VECTOR(struct body_instruction) instructions;
    uint32_t most_runs;
    bool is_loop; /* small enough, and seen often enough, for its chains to be known */
};

/* After every other pass over the trace. The body lasts until the next is found. */
void body_find(struct body *body, const struct trace *trace, bool rewrites_data);
void body_free(struct body *body);

static inline struct body_instruction *body_at(const struct body *body,
                                               const struct traced_step *step)
{
    return &body->instructions.items[step->decoded->body_index];
}

/* Whether it is part of the innermost loop. */
static inline bool body_is_hot(const struct body *body, const struct body_instruction *instruction)
{
    return 3 * instruction->runs >= body->most_runs;
}

static inline bool instruction_moves_address(const struct body_instruction *instruction)
{
    return instruction->is_beyond_stack && 2 * instruction->moving_runs > instruction->runs;
}

/* Whether its value nearly always moves by the same step. Each restart of a loop spoils two. */
static inline bool instruction_is_steady(const struct body_instruction *instruction)
{
    return 10 * (instruction->steady_runs + 2) >= 7 * instruction->runs;
}
