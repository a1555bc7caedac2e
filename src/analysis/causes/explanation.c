#include "analysis/causes/explanation.h"

#include "analysis/causes/evidence/scalar_loops.h"
#include "analysis/parallel/job_tables.h"
#include "analysis/parallel/ranks.h"
#include "base/system/file.h"
#include "base/text/lines.h"
#include "table/view.h"

/* Of the elapsed time, what a cure must save. */
#define WORTH_A_LEAD 0.05

/* The cure that saves most need not be for the finding that the verdict is about. */
static void lead_with_cure(const struct finding *finding, const char *verdict,
                           struct result *result)
{
    const char *subject = finding->subject ?: finding->name;
    AUTO_FREE char *found = finding_sentence(finding), *advice = finding_advice(finding);
    if (!verdict || !strstr(verdict, finding->verdict) || !strcasestr(verdict, subject))
        result_lead(result, "%s", found);
    if (finding->line)
        result_lead(result, "At %s:%u: %s", path_base(finding->file), finding->line, advice);
    else
        result_lead(result, "In %s: %s",
                    strcmp(finding->name, MANY_FUNCTIONS) != 0 ? subject : "many functions",
                    advice);
}

void explanation_leads(const struct explanation *explanation, struct result *result)
{
    AUTO_FREE char *verdict = explanation_verdict(explanation),
                   *division = explanation_division(explanation);
    if (explanation->is_unoptimised)
        result_lead(result, "%s", explanation->notes.items[0]);
    if (explanation->pace)
        result_lead(result, "%s", explanation->pace);
    if (verdict)
        result_lead(result, "%s", verdict);
    const struct finding *best = explanation->findings.items;
    if (best && best->cure && best->saves.likely >= WORTH_A_LEAD)
        lead_with_cure(best, verdict, result);
    if (division)
        result_lead(result, "%s", division);
}

/* `fields` names those that are used; `layout` has them all. */
static json_t *data_json(const struct type_layout *layout)
{
    json_t *used = json_array(), *all = json_array();
    vector_for_each (field, &layout->fields) {
        if (field->use >= FIELD_LOADED)
            json_array_append_new(used, json_of_text(field->name));
        json_array_append_new(
            all, json_pack("{so so sI sI ss}", "name", json_of_text(field->name), "type",
                           json_of_text(field->type), "offset", (json_int_t)field->offset, "size",
                           (json_int_t)field->size, "use", field_use_name(field->use)));
    }
    bool is_placed = layout->fields.count;
    return json_pack("{so sI so so so so}", "type", json_of_text(layout->type), "size",
                     (json_int_t)layout->size, "used_bytes",
                     is_placed ? json_integer(layout->used_bytes) : json_null(), "copied_bytes",
                     is_placed ? json_integer(layout->copied_bytes) : json_null(), "fields", used,
                     "layout", all);
}

static json_t *lines_json(const struct finding *finding)
{
    json_t *lines = json_array();
    vector_for_each (line, &finding->lines)
        json_array_append_new(lines, json_pack("{so so so so}", "name", json_of_text(line->name),
                                               "file", json_of_text(line->file), "line",
                                               line->line ? json_integer(line->line) : json_null(),
                                               "share_pct", json_of_number(100 * line->share)));
    return lines;
}

static void add_finding(struct result *result, const struct finding *finding)
{
    result_row(result);
    result_number(result, "share_pct", 100 * finding->share);
    result_number(result, "time_us", (double)finding->time_ns);
    result_text(result, "cause", cause_name(finding->cause));
    result_text(result, "name", finding->name);
    result_text(result, "verdict", finding->verdict);
    if (finding->line) {
        AUTO_FREE char *place = xformat("%s:%u", path_base(finding->file), finding->line);
        result_text(result, "_place", place);
        result_text(result, "file", finding->file);
        result_number(result, "line", finding->line);
    }
    if (finding->lines.count)
        result_json(result, "lines", lines_json(finding));
    result_detail(result, "It %s.", finding->verdict);
    json_t *evidence = json_array();
    vector_for_each (sentence, &finding->evidence) {
        json_array_append_new(evidence, json_of_text(*sentence));
        result_detail(result, "%s", *sentence);
    }
    result_json(result, "evidence", evidence);
    if (finding->advice) {
        AUTO_FREE char *advice = finding_advice(finding);
        result_text(result, "advice", advice);
        result_number(result, "gain_pct", 100 * finding->gain);
        result_detail(result, "Advice: %s", advice);
    } else if (finding->cause != CAUSE_UNKNOWN && finding->cause != CAUSE_IDLE) {
        result_detail(result, "dwell knows no cure for this.");
    }
    if (finding->cure) {
        struct saving saves = saving_scale(finding->saves, 100);
        result_text(result, "cure", cure_name(finding->cure));
        result_share(result, "saves_pct", (struct share){saves.likely, saves.low, saves.high});
    }
    if (finding->ipc > 0) {
        result_number(result, "ipc", finding->ipc);
        result_text(result, "ipc_basis", basis_name(finding->ipc_basis));
    }
    if (finding->data.type)
        result_json(result, "data", data_json(&finding->data));
}

static json_t *breakdown_json(const struct explanation *explanation)
{
    json_t *parts = json_array();
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const struct breakdown_part *part = &explanation->breakdown[cause];
        if (part->share > 0)
            json_array_append_new(
                parts,
                json_pack("{ss ss so so ss}", "cause", cause_name(cause), "phrase",
                          cause_phrase(cause), "share_pct", json_of_number(100 * part->share),
                          "time_us", json_of_time(part->share * (double)explanation->elapsed_ns),
                          "basis", basis_name(part->basis)));
    }
    return parts;
}

struct error *explanation_result(const struct query *query, const struct remarks *remarks,
                                 struct result *result)
{
    static const struct column columns[] = {
        {"share_pct", "Share", .type = COLUMN_PERCENT},
        {"time_us", "Time", .type = COLUMN_TIME},
        {"cause", "Cause", .type = COLUMN_TEXT},
        {"cure", "Cure", .type = COLUMN_TEXT},
        {"name", "Function", .type = COLUMN_NAME},
        {"_place", "Line", .type = COLUMN_PATH},
        {"file", .type = COLUMN_PATH},
        {"line", .type = COLUMN_ID},
        {"verdict", .type = COLUMN_TEXT},
        {"evidence", .type = COLUMN_JSON},
        {"advice", .type = COLUMN_TEXT},
        {"gain_pct", .type = COLUMN_PERCENT},
        {"ipc", .type = COLUMN_REAL},
        {"ipc_basis", .type = COLUMN_TEXT},
        {"data", .type = COLUMN_JSON},
        {"saves_pct", .type = COLUMN_SHARE},
        {"lines", .type = COLUMN_JSON},
    };
    AUTO(explanation_free) struct explanation explanation = {0};
    explain_profile(query, &explanation);
    explanation_add_remarks(&explanation, query, remarks);
    explanation_leads(&explanation, result);
    AUTO(job_free) struct job job = {0};
    query_job(query, &job);
    job_lead(result, query->store, &job);

    result_columns(result, columns, LENGTH(columns));
    result->text_limit = 8;
    vector_for_each (finding, &explanation.findings)
        add_finding(result, finding);
    if (explanation.elapsed_ns && !explanation.findings.count)
        result_note(result, "No function has enough of the time to be explained on its own.");
    vector_for_each (note, &explanation.notes)
        if (!explanation.is_unoptimised || note != explanation.notes.items ||
            query->options.all_rows)
            result_warn(result, "%s", *note);
    result_summary(result, "breakdown", breakdown_json(&explanation));
    return view_finish(query, result);
}
