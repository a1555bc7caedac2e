#include "page/payload.h"

#include "base/system/progress.h"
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

static void payload_free(struct payload *payload)
{
    json_decref(payload->document);
    buffer_free(&payload->body);
    string_map_free(&payload->index_of_text);
    timeline_free(&payload->timeline);
    lock_groups_free(&payload->locks);
    vector_free(&payload->samples);
    free(payload->row_of_stack);
    vector_free(&payload->explained);
    progress_end();
}

struct error *payload_build(const struct page_request *request, struct buffer *bytes)
{
    AUTO(payload_free)
    struct payload payload = {
        .request = request,
        .query = request->query,
        .store = request->query->store,
        .document = json_pack("{si s[s] s{}}", "version", PAYLOAD_VERSION, "texts", "", "tables"),
    };
    timeline_build(&payload.timeline, payload.store);
    query_lock_events(payload.query, &payload.locks);

    static void (*const parts[])(struct payload *) = {
        payload_add_about,       payload_choose_samples, payload_add_calls, payload_add_edges,
        payload_add_samples,     payload_add_activity,   payload_add_marks, payload_add_locks,
        payload_add_explanation, payload_add_code,
    };
    for (size_t i = 0; i < LENGTH(parts); i++) {
        progress_show("Writing the viewer, part %zu of %zu", i + 1, LENGTH(parts));
        parts[i](&payload);
    }
    TRY(payload_add_comparisons(&payload));

    AUTO_FREE char *text = json_dumps(payload.document, JSON_COMPACT);
    if (!text)
        return error_new("there is not enough memory for the viewer's data");
    buffer_append(bytes, text, strlen(text) + 1);
    buffer_append(bytes, payload.body.data, payload.body.size);
    return NULL;
}
