#include "page/extras.h"

#include "analysis/code/known_code.h"
#include "analysis/code/listing/source_lines.h"
#include "page/part/listings.h"
#include "store/profile/labels.h"
#include "store/tables/code/code_jump.h"
#include "store/tables/code/code_label.h"
#include "store/tables/code/code_range.h"
#include "store/tables/page/precomputed.h"
#include "symbols/demangle.h"

enum {
    /* Beyond what the recording holds, code is read until there are this many instructions, */
    MOST_INSTRUCTIONS = 150000,
    /* and source for this many functions. Both go from the hottest down. */
    MOST_ANNOTATED = 400,
};

_Static_assert(offsetof(struct instruction, target) == 2 * sizeof(uint64_t),
               "the engine has 32-bit pointers, and must find the same layout");

struct extras {
    const struct page_request *request;
    const struct store *store;
    struct code_index *index;
    struct store *rows; /* the index's own, which has the sites of what it read */
};

static void precompute(struct extras *extras, enum precomputed_kind kind, const char *key,
                       uint64_t number, const char *value)
{
    precomputed_intern(extras->rows,
                       &(struct precomputed){kind, text_intern(extras->rows, key),
                                             text_intern(extras->rows, value), number});
}

struct ranked_id {
    uint32_t id;
    double share; /* the greatest that it has of any metric, its own counting double */
};

static int hottest_first(const void *left, const void *right)
{
    const struct ranked_id *a = left, *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->id, b->id);
}

static struct ranked_id *rank_locations(const struct store *store)
{
    AUTO_FREE double *wholes = xcalloc(metric_end(store), sizeof *wholes),
                     *totals = xcalloc(stack_end(store), sizeof *totals);
    struct ranked_id *ranked = xcalloc(location_end(store), sizeof *ranked);
    table_for_each (sample, sample, store)
        wholes[measure_at(store, sample->measure)->metric] += (double)sample->weight;
    table_for_each (sample, sample, store) {
        double share =
            (double)sample->weight / GREATER(wholes[measure_at(store, sample->measure)->metric], 1);
        totals[sample->stack] += share;
        ranked[stack_at(store, sample->stack)->location].share += share;
    }
    for (stack_id id = stack_end(store) - 1; id; id--) {
        totals[stack_at(store, id)->caller] += totals[id];
        ranked[stack_at(store, id)->location].share += totals[id];
    }
    for (location_id id = 0; id < location_end(store); id++)
        ranked[id].id = id;
    qsort(ranked, location_end(store), sizeof *ranked, hottest_first);
    return ranked;
}

static void add_routine(struct extras *extras, struct known_routine *known)
{
    struct store *rows = extras->rows;
    const struct routine *routine = &known->routine;
    vector_for_each (part, &routine->parts)
        code_range_add(rows, &(struct code_range){
                                 known->module, known->function, routine->entry, part->address,
                                 text_intern_bytes(rows, part->bytes, part->size)});
    vector_for_each (jump, &routine->jumps) {
        AUTO(buffer_free) struct buffer steps = {0};
        for (size_t i = 0; i < jump->targets.count; i++)
            buffer_append_uleb(&steps,
                               jump->targets.items[i] - (i ? jump->targets.items[i - 1] : 0));
        code_jump_add(rows, &(struct code_jump){known->module,
                                                text_intern_bytes(rows, steps.data, steps.size),
                                                jump->address});
    }
    known_site(extras->index, known, 0);
    for (uint32_t at = 0; at < routine->instructions.count; at++) {
        const struct instruction *instruction = &routine->instructions.items[at];
        if (!at || known->sites[at] != known->sites[at - 1] || !routine_adjoins(routine, at))
            code_line_add(
                rows, &(struct code_line){known->module, known->sites[at], instruction->address});
        uint64_t named = instruction->target ? instruction->target : instruction->reference;
        bool is_local = instruction->flow != FLOW_CALL && routine_find(routine, named) != NO_INDEX;
        const char *label = named && !is_local ? known_label(extras->index, known, named) : NULL;
        if (label && !left_out_has(&extras->request->left_out, label))
            code_label_intern(rows,
                              &(struct code_label){known->module, text_intern(rows, label), named});
    }
}

static void add_code(struct extras *extras, const struct ranked_id *ranked)
{
    const struct store *store = extras->store;
    const struct strings *warnings = code_index_warnings(extras->index);
    AUTO(map_free) struct map added = {0};
    AUTO_FREE bool *is_explained = xcalloc(module_end(store), sizeof *is_explained);
    size_t instructions = 0;
    for (size_t i = 0; i < location_end(store) && ranked[i].share > 0; i++) {
        module_id module = location_at(store, ranked[i].id)->module;
        size_t warned = warnings->count;
        struct known_routine *known = known_routine_at(extras->index, ranked[i].id);
        bool is_new =
            known && known->names != store && !map_insert(&added, (uintptr_t)known)->value++;
        if (is_new && instructions < MOST_INSTRUCTIONS) {
            add_routine(extras, known);
            instructions += known->routine.instructions.count;
        } else if (!is_explained[module] && (is_new || (!known && warnings->count > warned))) {
            AUTO_FREE char *cut = xformat("The page holds only the hottest code of %s. The command "
                                          "reads the rest from that file.",
                                          text_at(store, module_at(store, module)->path));
            precompute(extras, PRECOMPUTED_CODE_WARNING, "", module,
                       is_new ? cut : *vector_last(warnings));
            is_explained[module] = true;
        }
    }
}

static void add_source_of(struct extras *extras, function_id function,
                          const struct query_metric *metric)
{
    AUTO(annotation_free) struct annotation annotation = {0};
    query_annotation(extras->index, metric, function, extras->request->search, &annotation);
    vector_for_each (line, &annotation.lines) {
        const char *doubt;
        source_line(source_lines_of(extras->index, function_at(extras->store, function)->module,
                                    line->file, extras->request->search),
                    line->number, &doubt);
        if (line->text && !left_out_has_line(&extras->request->left_out, line))
            precompute(extras, PRECOMPUTED_SOURCE_LINE, line->file, line->number, line->text);
        if (doubt)
            precompute(extras, PRECOMPUTED_SOURCE_DOUBT, line->file, 0, doubt);
    }
}

static void add_source(struct extras *extras, const struct ranked_id *ranked)
{
    const struct store *store = extras->store;
    AUTO(map_free) struct map done = {0};
    AUTO(vector_free) struct query_metrics metrics = {0};
    listing_metrics(extras->index->query, &metrics);
    for (size_t i = 0;
         i < location_end(store) && ranked[i].share > 0 && done.count < MOST_ANNOTATED; i++)
        for (site_id id = location_at(store, ranked[i].id)->site; id;
             id = site_at(store, id)->inlined_at)
            if (site_at(store, id)->file &&
                !map_insert(&done, site_at(store, id)->function)->value++)
                vector_for_each (metric, &metrics)
                    add_source_of(extras, site_at(store, id)->function, metric);
}

/* The code may be in the extras themselves, whose modules are those of `modules`. */
static void add_instructions(struct extras *extras, const struct store *code,
                             const struct store *modules)
{
    table_for_each (range, code_range, code) {
        enum machine machine = module_at(modules, range->module)->machine;
        AUTO_ERROR struct error *error = decoder_prepare(machine);
        const uint8_t *bytes = (const uint8_t *)text_at(code, range->bytes);
        size_t size = error ? 0 : text_size(code, range->bytes);
        AUTO(buffer_free) struct buffer records = {0};
        struct instruction instruction;
        for (size_t at = 0; at < size; at += instruction.size) {
            instruction_decode(machine, range->address + at, bytes + at, size - at, &instruction);
            size_t start = records.size;
            buffer_append(&records, &instruction, sizeof instruction);
            /* The engine knows the address and the bytes, and zeros deflate better. */
            memset(records.data + start, 0, offsetof(struct instruction, target));
            instruction_print(machine, &instruction, &records);
            buffer_append_byte(&records, 0);
        }
        precomputed_add(extras->rows,
                        &(struct precomputed){
                            PRECOMPUTED_INSTRUCTIONS, text_intern_bytes(extras->rows, bytes, size),
                            text_intern_bytes(extras->rows, records.data, records.size),
                            range->address});
    }
}

/* A comparison demangles the names that other tools left as they were. */
static void add_demangled(struct extras *extras, const struct store *store)
{
    for (function_id id = 1; id < function_end(store); id++) {
        const char *const names[] = {function_name(store, id), function_short_name(store, id)};
        for (size_t i = 0; i < LENGTH(names); i++) {
            const char *clone = strstr(names[i], " [clone .");
            AUTO_FREE char *symbol =
                xstrndup(names[i], clone ? (size_t)(clone - names[i]) : strlen(names[i]));
            AUTO_FREE char *name = demangle(symbol);
            if (strcmp(name, symbol) != 0)
                precompute(extras, PRECOMPUTED_DEMANGLED, symbol, 0, name);
        }
    }
}

/* The debug information of a routine names all that was inlined into it. */
static void blank_left_out(struct store *rows, const struct left_out *left_out)
{
    for (site_id id = 1; id < site_end(rows); id++)
        if (left_out_has(left_out, function_name(rows, site_at(rows, id)->function)))
            site_edit(rows, id)->file = site_edit(rows, id)->line = 0;
    text_id name = text_intern(rows, MARKER_HIDDEN);
    for (function_id id = 1; id < function_end(rows); id++)
        if (left_out_has(left_out, function_name(rows, id)))
            *function_edit(rows, id) = (struct function){name, .kind = FUNCTION_MARKER};
}

void extras_pack(const struct page_request *request, struct packed_store *packed)
{
    struct query query = query_with_heap(request->query);
    const struct store *store = query.store;
    AUTO(auto_code_index) struct code_index *index = code_index_new(&query);
    struct extras extras = {request, store, index, index->scratch};
    AUTO_FREE struct ranked_id *ranked = rank_locations(store);
    add_code(&extras, ranked);
    if (!request->no_source)
        add_source(&extras, ranked);
    add_instructions(&extras, extras.rows, store);
    add_instructions(&extras, store, store);
    add_demangled(&extras, store);
    if (request->base) {
        add_instructions(&extras, request->base->store, request->base->store);
        add_demangled(&extras, request->base->store);
    }
    blank_left_out(extras.rows, &request->left_out);
    table_for_each (module, module, store)
        module_add(extras.rows, &(struct module){.machine = module->machine});
    store_pack(extras.rows, 1, packed);
}
