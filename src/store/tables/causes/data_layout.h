/* A structure or an array that one emulation found the sampled code waiting for. */
#pragma once

#include "store/tables/stack.h"

struct data_layout {
    stack_id stack; /* of the sample */
    text_id type;   /* of a structure */
    text_id array;  /* or the name of an array that is walked against its order */
    uint32_t size;
    uint32_t weight; /* the modelled cycles of its accesses */
    bool is_fortran;
};

TABLE(data_layout, TABLE_FACTS, FIELD_ROW(stack, stack), FIELD_TEXT(type), FIELD_TEXT(array),
      FIELD_NUMBER(size), FIELD_NUMBER(weight), FIELD_NUMBER(is_fortran));
TABLE_RULES(data_layout, .most_kept = 512);
