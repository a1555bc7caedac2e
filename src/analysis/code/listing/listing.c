#include "analysis/code/listing/listing.h"

#include "analysis/code/listing/listing_text.h"
#include "query/numbers.h"
#include "store/profile/calls.h"
#include "store/script.h"
#include "table/output.h"
#include "table/print/printers.h"
#include "table/view.h"

#include <inttypes.h>

enum {
    FUNCTIONS_BY_DEFAULT = 5
};

struct annotations VECTOR(struct annotation);

static void annotations_free(struct annotations *annotations)
{
    vector_for_each (annotation, annotations)
        annotation_free(annotation);
    vector_free(annotations);
}

static const struct column shared_columns[] = {
    {"name", "Function", .type = COLUMN_NAME}, {"inlined", .type = COLUMN_NAME},
    {"file", "File", .type = COLUMN_PATH},     {"line", "Line", .type = COLUMN_ID},
    {"self", "Self", .type = COLUMN_AMOUNT},   {"total", "Total", .type = COLUMN_AMOUNT},
    {"text", "Text", .type = COLUMN_TEXT},
};

static void start_row(struct result *result, const char *name, const char *innermost,
                      struct amount self, struct amount total)
{
    result_row(result);
    result_text(result, "name", name);
    result_text(result, "inlined", strcmp(innermost, name) != 0 ? innermost : NULL);
    result_number(result, "self", self.weight);
    result_number(result, "total", total.weight);
}

static void tabulate_lines(const struct query *query, const struct annotations *annotations,
                           struct result *result)
{
    result->unit = query->metric.unit;
    result_columns(result, shared_columns, LENGTH(shared_columns));
    result_columns(result, &(struct column){"depth", .type = COLUMN_ID}, 1);
    vector_for_each (annotation, annotations)
        vector_for_each (line, &annotation->lines) {
            start_row(result, function_name(query->store, annotation->function), line->function,
                      line->self, line->total);
            result_text(result, "file", line->file);
            result_number(result, "line", line->number);
            result_text(result, "text", line->text);
            result_number(result, "depth", line->depth);
        }
}

static void address_cell(struct result *result, const char *key, uint64_t address)
{
    AUTO_FREE char *text = xformat("0x%" PRIx64, address);
    result_text(result, key, address ? text : NULL);
}

static void tabulate_instructions(const struct query *query, const struct annotations *annotations,
                                  struct result *result)
{
    static const struct column columns[] = {
        {"address", "Address", .type = COLUMN_TEXT},
        {"target", .type = COLUMN_TEXT},
        {"label", "Refers to", .type = COLUMN_TEXT},
    };
    result->unit = query->metric.unit;
    result_columns(result, shared_columns, LENGTH(shared_columns));
    result_columns(result, columns, LENGTH(columns));
    vector_for_each (annotation, annotations)
        vector_for_each (instruction, &annotation->instructions) {
            start_row(result, function_name(query->store, annotation->function),
                      instruction->function, instruction->self, instruction->total);
            result_text(result, "file", instruction->file);
            if (instruction->line)
                result_number(result, "line", instruction->line);
            result_text(result, "text", instruction->text);
            address_cell(result, "address", instruction->address);
            address_cell(result, "target", instruction->target_address);
            result_text(result, "label", instruction->label);
        }
}

static void print_heading(const struct query *query, const struct listing_page *page)
{
    const struct annotation *annotation = page->annotation;
    const char *module = function_module_name(query->store, annotation->function);
    AUTO_FREE char *share =
        annotation->whole.weight > 0
            ? xformat(", %.1f%% of all", 100 * annotation->self.weight / annotation->whole.weight)
            : xstrdup("");
    AUTO_FREE char *heading = xformat(
        "%s%s%s: %s of %s in its own and inlined code%s%s",
        function_name(query->store, annotation->function), module ? " in " : "",
        module ? module : "", number_amount(annotation->self.weight, page->unit).text,
        query->metric.unit == UNIT_BYTES ? metric_title(&query->metric) : query->metric.name, share,
        query->metric.quality == QUALITY_SIMULATED ? " (simulated)" : "");
    terminal_paragraph(&page->terminal, STYLE_BOLD, "", heading);
}

static bool has_text(const struct annotation *annotation)
{
    vector_for_each (line, &annotation->lines)
        if (line->text)
            return true;
    return false;
}

static bool print_function(const struct listing_page *page, const struct listing_options *options)
{
    const struct annotation *annotation = page->annotation;
    bool has_lines = annotation->lines.count, has_code = annotation->instructions.count;
    bool source = has_lines &&
                  (page->fold ? has_text(annotation) || !has_code : options->source || !has_code);
    bool assembly = has_code && (page->fold || options->assembly || !has_lines);
    bool beside = source && assembly && !page->fold, folded = false;
    if (source && !beside) {
        fputc('\n', page->terminal.stream);
        folded |= listing_source(page);
    }
    if (assembly) {
        fputc('\n', page->terminal.stream);
        folded |= listing_assembly(page, beside);
    }
    return folded;
}

static struct error *print_pages(const struct query *query, const struct annotations *annotations,
                                 const struct listing_options *options, struct result *closing,
                                 const struct print_options *print, FILE *stream)
{
    AUTO(output_close) struct output output = {0};
    TRY(output_open_from(&output, print ? print->report : NULL, stream, query->profile));
    struct listing_page page = {terminal_of(output.stream, print), .unit = query->metric.unit,
                                .fold = !options->source && !options->assembly};
    bool folded = false, has_code = false;
    vector_for_each (annotation, annotations) {
        has_code |= annotation->instructions.count > 0;
        page.annotation = annotation;
        print_heading(query, &page);
        folded |= print_function(&page, options);
        fputc('\n', output.stream);
    }
    if (folded)
        result_note(closing, "Cold code is left out. --source and --asm show all of it, and both "
                             "together show them side by side.");
    if (has_code && query->metric.quality == QUALITY_SAMPLED)
        result_note(closing, "A sample lands after the instruction that stalled: for the cause of "
                             "a hot instruction, look at the one that ran before it.");
    vector_for_each (note, &closing->notes)
        terminal_paragraph(&page.terminal, STYLE_FAINT, "", *note);
    AUTO(strings_free) struct strings warnings = {0};
    warnings_gather(closing, &warnings);
    vector_for_each (warning, &warnings)
        terminal_paragraph(&page.terminal, STYLE_YELLOW, "Warning: ", *warning);
    return output_finish(&output);
}

static void gather_warnings(const struct query *query, const struct annotation *annotation,
                            struct result *result)
{
    const char *name = function_name(query->store, annotation->function);
    vector_for_each (warning, &annotation->warnings)
        result_warn(result, "%s", *warning);
    if (function_is_script(query->store, annotation->function))
        return;
    if (!annotation->lines.count && function_is_folded(query->store, annotation->function))
        result_warn(result,
                    "%s has no lines, since functions with equal code were folded into one. "
                    "For source, link without --icf, and give GCC -fno-ipa-icf.",
                    name);
    else if (!annotation->lines.count)
        result_warn(result,
                    "%s has no line information. For source, build it with -g, or install "
                    "its debug symbols.",
                    name);
    if (!annotation->instructions.count && !annotation->warnings.count)
        result_warn(result, "The machine code of %s is not known.", name);
}

struct error *listing_print(const struct query *query, const char *function,
                            const struct listing_options *options,
                            const struct print_options *print, FILE *stream)
{
    AUTO(vector_free) struct function_ids functions = {0};
    TRY(functions_matching(query, function, options->as_pattern, &functions));
    bool is_text = !print || !print->format || strcmp(print->format, "text") == 0;
    size_t most = query->options.limit > 0          ? (size_t)query->options.limit
                  : is_text && !options->as_pattern ? FUNCTIONS_BY_DEFAULT
                                                    : SIZE_MAX;
    AUTO(auto_code_index) struct code_index *index = code_index_new(query);
    AUTO(annotations_free) struct annotations annotations = {0};
    AUTO(result_free) struct result result = {0};
    for (size_t i = 0; i < LESSER(functions.count, most); i++) {
        vector_push(&annotations, (struct annotation){0});
        query_annotation(index, &query->metric, functions.items[i], &options->search,
                         vector_last(&annotations));
        gather_warnings(query, vector_last(&annotations), &result);
    }
    if (functions.count > most)
        result_note(&result, "%zu more functions match. --limit N shows N of them.",
                    functions.count - most);

    if (options->assembly && !options->source)
        tabulate_instructions(query, &annotations, &result);
    else
        tabulate_lines(query, &annotations, &result);
    if (options->assembly == options->source)
        tabulate_instructions(query, &annotations, result_section(&result, "instructions", NULL));
    TRY(view_finish(query, &result));
    return is_text ? print_pages(query, &annotations, options, &result, print, stream)
                   : result_print(&result, print, stream);
}
