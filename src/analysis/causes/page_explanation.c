/* The verdict and the findings of `dwell explain`. */
#include "analysis/causes/explain.h"
#include "table/page/payload.h"

static json_t *layout_json(const struct type_layout *layout)
{
    if (!layout->type || !layout->size)
        return json_null();
    json_t *fields = json_array();
    vector_for_each (field, &layout->fields)
        json_array_append_new(
            fields, json_pack("{so so sI sI sI ss}", "name", json_of_text(field->name), "type",
                              json_of_text(field->type), "offset", (json_int_t)field->offset,
                              "size", (json_int_t)field->size, "usedBytes",
                              (json_int_t)field->used_bytes, "use", field_use_name(field->use)));
    return json_pack("{so sI sI so}", "type", json_of_text(layout->type), "size",
                     (json_int_t)layout->size, "usedBytes", (json_int_t)layout->used_bytes,
                     "fields", fields);
}

static json_t *finding_json(const struct finding *finding)
{
    return json_pack("{so sI si so si ss so so so so so so}", "name", json_of_text(finding->name),
                     "time", (json_int_t)finding->time_ns, "function", finding->function, "file",
                     json_of_text(finding->file), "line", finding->line, "cause",
                     cause_name(finding->cause), "share", json_of_number(finding->share), "verdict",
                     json_of_text(finding->verdict), "evidence",
                     json_of_strings(&finding->evidence), "advice", json_of_text(finding->advice),
                     "gain", json_of_number(finding->gain), "layout", layout_json(&finding->data));
}

static struct error *add(struct payload *payload)
{
    AUTO(explanation_free) struct explanation explanation = {0};
    explain_profile(payload->query, &explanation);

    json_t *parts = json_array(), *findings = json_array();
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const struct breakdown_part *part = &explanation.breakdown[cause];
        if (part->share >= 0.0005)
            json_array_append_new(parts, json_pack("{ss ss sf ss}", "cause", cause_name(cause),
                                                   "phrase", cause_phrase(cause), "share",
                                                   part->share, "basis", basis_name(part->basis)));
    }
    vector_for_each (finding, &explanation.findings) {
        json_array_append_new(findings, finding_json(finding));
        if (finding->function)
            vector_push(&payload->wanted_listings, finding->function);
    }
    AUTO_FREE char *verdict = explanation_verdict(&explanation);
    if (!verdict)
        verdict = explanation_division(&explanation);
    payload_set(payload, "explanation",
                json_pack("{so sI so so so}", "verdict", json_of_text(verdict), "elapsed",
                          (json_int_t)explanation.elapsed_ns, "parts", parts, "findings", findings,
                          "notes", json_of_strings(&explanation.notes)));
    return NULL;
}

const struct page_part page_explanation = {.order = 80, .add = add};
