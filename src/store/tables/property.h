/* A named fact about a run that needs no table of its own, such as a cache size. */
#pragma once

#include "store/tables/run.h"

#include <string.h>

struct property {
    run_id run;
    text_id name, text;
    uint64_t number;
};

TABLE(property, TABLE_FACTS, FIELD_ROW(run, run), FIELD_TEXT(name), FIELD_TEXT(text),
      FIELD_NUMBER(number));
TABLE_RULES(property, .most_kept = 128);

/* `text` may be NULL. */
static inline void run_add_property(struct store *store, run_id run, const char *name,
                                    const char *text, uint64_t number)
{
    property_intern(
        store, &(struct property){run, text_intern(store, name), text_intern(store, text), number});
}

/* 0 when the run has no such property. */
static inline uint64_t run_property(const struct store *store, run_id run, const char *name)
{
    table_for_each (property, property, store)
        if (property->run == run && !strcmp(text_at(store, property->name), name))
            return property->number;
    return 0;
}
