/* Unwind rules for code that a program generates. It has no tables and may be rewritten, so a rule
 * is worked out from the code and kept only while the bytes at its address stay the same. */
#pragma once

#include "base/map.h"
#include "unwind/rule.h"

/* A zeroed one is empty. */
struct generated_rules {
    struct map by_address;
};

/* `read` gives the number of bytes that it could copy. */
struct code_reader {
    size_t (*read)(void *context, uint64_t address, void *bytes, size_t size);
    void *context;
};

/* NULL when the code shows nothing. Valid until the next call. */
struct rule *generated_rule_at(struct generated_rules *rules, enum machine machine,
                               struct code_reader reader, uint64_t address, bool is_return);
void generated_rules_free(struct generated_rules *rules);
