/* What the source around a line shows and its stack cannot: whether the work there is needed. */
#pragma once

#include "analysis/causes/software/source/algorithms.h"
#include "analysis/causes/software/source/repetition.h"

struct source_signs {
    bool is_at_hand; /* if not, the rest is empty */

    struct repetition repetition;
    enum algorithm algorithm;

    /* Of a sort, or a search for the least item: */
    bool sorts_same_items, adds_or_takes_item, uses_part_of_order;

    bool names_search;      /* it asks for one, and not for a constant */
    bool orders_texts;      /* it asks which is the greater, and not whether they are equal */
    bool confirms_hash;     /* it compares texts only once their hashes are equal */
    bool is_in_search;      /* its loop looks for an item that equals a key */
    bool walks_list;        /* its loop follows a list from the head, to a key or to the end */
    bool appends_range;     /* by insert() at the end */
    bool takes_nth;         /* of an iterator, which starts from the first each time */
    bool is_for_each;       /* it is the header of a loop through a container */
    bool is_in_for_each;    /* it lies in such a loop */
    bool is_outside_loops;  /* of its function */
    bool reads_middle;      /* of a range, as a binary search does */
    bool reduces_sum;       /* it takes the remainder of a mere sum */
    bool carries_remainder; /* into the next turn */
    bool tests_characters;  /* its loop tells those of a text apart, whose order is not free */
    bool counts_bits;       /* by the language's own function */

    /* Of a Fortran statement: */
    bool is_fortran, is_call, is_formatted, names_allocation, appends_to_itself;
};

struct source_signs source_signs_at(struct code_index *code, const struct site *site);
