#include "unwind/generated.h"

#include "base/hash.h"

enum {
    FINGERPRINT_SIZE = 32,
    PAGE = 4096,
    LONGEST_INSTRUCTION = 15,
};

struct generated_rule {
    uint64_t fingerprint;
    struct rule *rule;
};

struct generated_page {
    struct code_reader reader;
    uint64_t start;
    size_t size;
    uint8_t bytes[PAGE + LONGEST_INSTRUCTION];
};

static struct cursor window_bytes(void *context, uint64_t address)
{
    struct generated_page *window = context;
    uint64_t offset = address % PAGE;
    if (window->start != address - offset) {
        window->start = address - offset;
        window->size = window->reader.read(window->reader.context, window->start, window->bytes,
                                           sizeof window->bytes);
    }
    return offset < window->size ? cursor_over(window->bytes + offset, window->size - offset)
                                 : cursor_over(NULL, 0);
}

static struct rule *deduce(enum machine machine, struct code_reader reader, uint64_t address,
                           bool is_return)
{
    struct generated_page window = {.reader = reader};
    struct code_view code = {machine, window_bytes, &window};
    return is_return && !follows_call(&code, address) ? NULL
                                                      : rule_from_exit(&code, address, is_return);
}

struct rule *generated_rule_at(struct generated_rules *rules, enum machine machine,
                               struct code_reader reader, uint64_t address, bool is_return)
{
    uint8_t bytes[FINGERPRINT_SIZE];
    size_t size = reader.read(reader.context, address, bytes, sizeof bytes);
    uint64_t key = address << 1 | is_return, fingerprint = hash_bytes(bytes, size);
    struct generated_rule *entry = map_pointer(&rules->by_address, key);
    /* The last samples are unwound after their process has gone. */
    if (!size || (entry && entry->fingerprint == fingerprint))
        return entry ? entry->rule : NULL;
    if (!entry)
        entry = map_insert(&rules->by_address, key)->pointer = xcalloc(1, sizeof *entry);
    rule_free(entry->rule);
    *entry = (struct generated_rule){fingerprint, deduce(machine, reader, address, is_return)};
    return entry->rule;
}

void generated_rules_free(struct generated_rules *rules)
{
    map_for_each (slot, &rules->by_address) {
        rule_free(((struct generated_rule *)slot->pointer)->rule);
        free(slot->pointer);
    }
    map_free(&rules->by_address);
}
