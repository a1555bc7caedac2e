/* The events that perf gives one name on every processor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct generic_event {
    char name[32];
    const char *alias; /* or NULL */
    uint32_t type;
    uint64_t config;
    char description[96];
};

/* False past the last one. */
bool generic_event_at(size_t index, struct generic_event *event);
bool generic_event_find(const char *name, struct generic_event *event);

/* From a name as typed, such as "cpu-cycles:u", to its event's: "cycles". The caller frees it. */
char *event_name_meaning(const char *typed);
/* Whether two names' modifiers choose the same of user and kernel mode. */
bool event_names_share_modes(const char *one, const char *other);
