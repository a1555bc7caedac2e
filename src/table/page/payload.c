#include "table/page/payload.h"

#include "base/text/text_fit.h"

enum {
    LABEL_WIDTH = 56
};

json_t *payload_set(struct payload *payload, const char *key, json_t *value)
{
    json_object_set_new(payload->document, key, value);
    return value;
}

void payload_add_table(struct payload *payload, struct packed_table *table)
{
    json_object_set_new(json_object_get(payload->document, "tables"), table->name,
                        packed_finish(table, &payload->body));
}

uint32_t payload_text(struct payload *payload, const char *text)
{
    if (!text || !*text)
        return 0;
    struct map_entry *entry = string_map_insert(&payload->index_of_text, TEXT_KEY(text));
    if (!entry->value) {
        json_t *texts = json_object_get(payload->document, "texts");
        entry->value = json_array_size(texts);
        json_array_append_new(texts, json_of_text(text));
    }
    return (uint32_t)entry->value;
}

uint32_t payload_label(struct payload *payload, const char *name)
{
    AUTO_FREE char *label = text_fit_name(name, LABEL_WIDTH);
    return payload_text(payload, label);
}

json_t *json_of_strings(const struct strings *strings)
{
    json_t *list = json_array();
    vector_for_each (text, strings)
        json_array_append_new(list, json_of_text(*text));
    return list;
}
