/* What `dwell annotate --source --asm NAME` shows, with the links between its rows. */
#include "analysis/code/known_code.h"
#include "analysis/code/listing/annotation.h"
#include "table/page/plot.h"

#include <inttypes.h>

static json_t *lines_json(const struct annotation *annotation)
{
    json_t *lines = json_array();
    vector_for_each (line, &annotation->lines)
        json_array_append_new(lines, json_pack("{si so si so so so}", "number", line->number,
                                               "text", json_of_text(line->text), "depth",
                                               line->depth, "file", json_of_text(line->file),
                                               "self", json_of_number(line->self.weight), "total",
                                               json_of_number(line->total.weight)));
    return lines;
}

static json_t *instructions_json(const struct annotation *annotation)
{
    json_t *instructions = json_array();
    vector_for_each (each, &annotation->instructions)
        json_array_append_new(instructions, json_pack("{so so so si si so so}", "address",
                                                      json_sprintf("%" PRIx64, each->address),
                                                      "text", json_of_text(each->text), "label",
                                                      json_of_text(each->label), "line",
                                                      each->line_index, "target", each->target,
                                                      "self", json_of_number(each->self.weight),
                                                      "total", json_of_number(each->total.weight)));
    return instructions;
}

static struct error *build(const struct plot_request *request, json_t *answer)
{
    const struct query *query = request->query;
    AUTO(vector_free) struct function_ids functions = {0};
    TRY(functions_matching(query, request->name ? request->name : "", false, &functions));
    AUTO(auto_code_index) struct code_index *index = code_index_new(query);
    index->only = functions.items[0];
    AUTO(annotation_free) struct annotation annotation = {0};
    query_annotation(index, &query->metric, functions.items[0], NULL, &annotation);
    json_put(answer, "self", json_of_number(annotation.self.weight));
    json_put(answer, "whole", json_of_number(annotation.whole.weight));
    json_put(answer, "lines", lines_json(&annotation));
    json_put(answer, "instructions", instructions_json(&annotation));
    json_put(answer, "warnings", json_of_strings(&annotation.warnings));
    return NULL;
}

const struct plot page_listing = {"listing", build};
