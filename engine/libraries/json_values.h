/* The part of jansson that builds and writes values, behind jansson's own header. */
#pragma once

#include "base/vector.h"

#include <jansson.h>

struct json_member {
    char *key; /* NULL in an array */
    json_t *value;
};

struct json_value {
    json_t head;
    union {
        struct VECTOR(struct json_member) members;
        char *text;
        json_int_t integer;
        double real;
    };
};

static inline struct json_value *json_value_of(const json_t *json)
{
    return (struct json_value *)json;
}
