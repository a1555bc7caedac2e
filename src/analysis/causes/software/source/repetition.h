/* What the source around a line shows of work that is done again with the same inputs. */
#pragma once

#include "analysis/causes/software/source/passage.h"

/* From the least that is known to recur, to the most. */
enum recurrence {
    RECURS_NEVER,     /* as far as the source shows */
    RECURS_REGULARLY, /* it follows from counters or a byte, so a table or a recurrence would do */
    RECURS_IN_EACH_PASS, /* of an outer loop */
    RECURS_IN_EACH_TURN,
};

enum {
    MOST_MATHS_CALLS = 6
};

struct maths_call {
    char stem[4]; /* what the library's name for it has too: "sin", "pow" */
    enum recurrence arguments;
    unsigned parameters; /* those of its function that alone give its arguments, as bits */
    bool has_fractional_power;
};

struct repetition {
    struct maths_call maths[MOST_MATHS_CALLS]; /* an empty stem ends them */
    char call[48];          /* a function that the line gives the same arguments each time */
    bool has_same_key;      /* for all its look-ups, in each turn of its loop */
    bool has_same_text_key; /* the same, if the keys are texts and so no counter is one */
    bool has_literal_key;
    bool adds_up_the_same; /* its loop goes over what it did in the outer one's last turn */
    bool sums_window;      /* of a Fortran array, whose end moves on with the loop */
    unsigned
        loop_parameters; /* those of its function that alone give its loop's results, as bits */
};

struct repetition repetition_find(const struct passage *passage);

/* How the line's arguments for some `parameters` of the function `called` recur. */
enum recurrence recurrence_of_arguments(const struct passage *passage, const char *called,
                                        unsigned parameters);
/* Whether the line's loop gives that function other arguments in each turn. */
bool passes_each_item(const struct passage *passage, const char *called);
/* Whether its `parameters` stay the same in the line's loop, while another argument follows it. */
bool passes_same_for_each_item(const struct passage *passage, const char *called,
                               unsigned parameters);
