#include "page/parts.h"

#include "analysis/threads/timeline.h"
#include "base/system/progress.h"

#define ENTRY(name) extern const struct page_part page_##name;
#include "page_parts.inc"
#undef ENTRY

static int by_order(const void *first, const void *second)
{
    const struct page_part *const *a = first, *const *b = second;
    return COMPARE((*a)->order, (*b)->order);
}

static int by_thread_and_time(const void *first, const void *second, void *store)
{
    const struct sample *a = sample_at(store, *(const sample_id *)first);
    const struct sample *b = sample_at(store, *(const sample_id *)second);
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time_ns, b->time_ns);
}

static void choose_samples(struct payload *payload)
{
    vector_reserve(&payload->samples, sample_end(payload->store));
    for (sample_id id = 1; id < sample_end(payload->store); id++)
        if (query_kept_weight(payload->query, sample_at(payload->store, id)))
            vector_push(&payload->samples, id);
    qsort_r(payload->samples.items, payload->samples.count, sizeof(sample_id), by_thread_and_time,
            (void *)payload->store);
    vector_for_each (id, &payload->samples)
        payload->needs_stack[sample_at(payload->store, *id)->stack] = true;
}

static struct error *add_parts(struct payload *payload)
{
    const struct page_part *parts[] = {
#define ENTRY(name) &page_##name,
#include "page_parts.inc"
    };
    qsort(parts, LENGTH(parts), sizeof *parts, by_order);
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (parts[i]->need_stacks)
            parts[i]->need_stacks(payload->query, payload->needs_stack);
    for (size_t i = 0; i < LENGTH(parts); i++) {
        progress_show("Writing the viewer, part %zu of %zu", i + 1, LENGTH(parts));
        TRY(parts[i]->add(payload));
    }
    return NULL;
}

static void payload_free(struct payload *payload)
{
    json_decref(payload->document);
    buffer_free(&payload->body);
    string_map_free(&payload->index_of_text);
    vector_free(&payload->samples);
    free(payload->needs_stack);
    free(payload->row_of_stack);
    vector_free(&payload->wanted_listings);
    progress_end();
}

struct error *payload_build(const struct page_request *request, struct buffer *bytes)
{
    AUTO(timeline_free) struct timeline timeline = {0};
    timeline_build(&timeline, request->query->store);
    AUTO(payload_free)
    struct payload payload = {
        .request = request,
        .query = request->query,
        .store = request->query->store,
        .timeline = &timeline,
        .needs_stack = xcalloc(stack_end(request->query->store), sizeof(bool)),
        .document = json_pack("{si s[s] s{}}", "version", PAYLOAD_VERSION, "texts", "", "tables"),
    };
    choose_samples(&payload);
    TRY(add_parts(&payload));

    AUTO_FREE char *text = json_dumps(payload.document, JSON_COMPACT);
    if (!text)
        return error_new("there is not enough memory for the viewer's data");
    buffer_append(bytes, text, strlen(text) + 1);
    buffer_append(bytes, payload.body.data, payload.body.size);
    return NULL;
}
