/* Callgrind's format, for KCachegrind and callgrind_annotate. An inlined function is a function of
 * its own, as in dwell's reports. */
#include "store/foreign/callgrind.h"
#include "analysis/calls/call_pairs.h"
#include "base/system/install.h"
#include "base/text/glyph.h"
#include "export/exporter.h"
#include "store/profile/labels.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

enum name_kind {
    OBJECTS,
    FILES,
    FUNCTIONS,
    NAME_KINDS
};

/* A place's own cost, or a call from there. */
struct cost_line {
    struct frame frame;
    const struct call_pair *call;
    double weight;
};

struct writing {
    const struct store *store;
    FILE *stream;
    double scale;
    struct map numbers[NAME_KINDS];
    struct map lowest_address; /* by function */
    bool has_counts;
};

static void put_text(FILE *stream, const char *text)
{
    AUTO_FREE char *plain = text_without_controls(text, ' ', "");
    fprintf(stream, "%s\n", plain);
}

static void put_name(struct writing *writing, const char *key, enum name_kind kind, text_id name)
{
    struct map_entry *entry = map_insert(&writing->numbers[kind], name);
    bool is_new = !entry->value;
    if (is_new)
        entry->value = writing->numbers[kind].count;
    fprintf(writing->stream, "%s=(%" PRIu64 ")%s", key, entry->value, is_new ? " " : "");
    const char *text = text_at(writing->store, name);
    put_text(writing->stream, !is_new ? "" : text[strspn(text, " \t\r\n")] ? text : "???");
}

static void put_function(struct writing *writing, function_id id,
                         const char *const keys[NAME_KINDS])
{
    const struct function *function = function_at(writing->store, id);
    put_name(writing, keys[OBJECTS], OBJECTS, module_at(writing->store, function->module)->path);
    put_name(writing, keys[FILES], FILES, function->file);
    put_name(writing, keys[FUNCTIONS], FUNCTIONS, function_label(writing->store, id));
}

static void put_call(struct writing *writing, const struct call_pair *call)
{
    /* With a count of 0, callgrind_annotate takes the callee's cost for the caller's own. */
    double count = fmax(1, writing->has_counts ? call->calls : (double)call->samples);
    put_function(writing, call->callee, (const char *[]){"cob", "cfi", "cfn"});
    fprintf(writing->stream, "calls=%.0f 0x%" PRIx64 " %u\n", count,
            map_value(&writing->lowest_address, call->callee),
            function_at(writing->store, call->callee)->line);
}

static void put_entries(struct writing *writing, const struct cost_line *entries, size_t count)
{
    const struct store *store = writing->store;
    text_id file = 0;
    double total = 0, written = 0;
    for (const struct cost_line *entry = entries; entry < entries + count; entry++) {
        const struct site *site = site_at(store, entry->frame.site);
        const struct function *function = function_at(store, entry->frame.function);
        if (entry == entries || entry[-1].frame.function != entry->frame.function) {
            fputc('\n', writing->stream);
            put_function(writing, entry->frame.function, (const char *[]){"ob", "fl", "fn"});
            file = function->file;
        }
        if (site->file && site->file != file) {
            file = site->file;
            put_name(writing, file == function->file ? "fe" : "fi", FILES, file);
        }
        double cost = round(entry->weight * writing->scale);
        if (entry->call) {
            put_call(writing, entry->call);
        } else {
            /* What is rounded off one place is carried to the next, so that the total is kept. */
            total += entry->weight * writing->scale;
            cost = round(total) - written;
            written += cost;
        }
        fprintf(writing->stream, "0x%" PRIx64 " %u %.0f\n",
                location_at(store, entry->frame.location)->address, site->line, cost);
    }
    fprintf(writing->stream, "\ntotals: %.0f\n", written);
}

static void put_header(const struct query *query, bool calls_are_exact, bool has_counts,
                       FILE *stream)
{
    fprintf(stream, "# callgrind format\nversion: 1\ncreator: dwell %s\ncmd: ", install_version());
    const struct run *run = run_at(query->store, run_end(query->store) > 1);
    put_text(stream, text_at(query->store, run->command));
    if (!calls_are_exact)
        fprintf(stream, "desc: " CALLGRIND_INEXACT_CALLS ": %s\n",
                has_counts ? "1 where they were not counted"
                           : "samples, since calls were not counted");
    fputs("positions: instr line\nevents: ", stream);
    for (const char *letter = query->metric.name; *letter; letter++)
        fputc(isalnum((unsigned char)*letter) ? *letter : '_', stream);
    fputs(query->metric.unit == UNIT_NANOSECONDS ? "_us\n" : "\n", stream);
}

static int compare_entries(const void *left, const void *right)
{
    const struct cost_line *a = left, *b = right;
    return a->frame.function != b->frame.function ? COMPARE(a->frame.function, b->frame.function)
           : a->frame.location != b->frame.location
               ? COMPARE(a->frame.location, b->frame.location)
               : COMPARE((uintptr_t)a->call, (uintptr_t)b->call);
}

static struct error *write_callgrind(const struct query *query, FILE *stream)
{
    const struct store *store = query->store;
    struct writing writing = {store, stream,
                              .scale = query->metric.unit == UNIT_NANOSECONDS ? 1e-3 : 1};
    AUTO(call_pairs_free) struct call_pairs pairs = {0};
    query_call_pairs(query, &query->metric, true, &pairs);
    AUTO(vector_free) struct VECTOR(struct cost_line) entries = {0};
    vector_for_each (group, &pairs.tree.groups) {
        uint64_t address = location_at(store, group->frame.location)->address;
        struct map_entry *lowest = map_insert(&writing.lowest_address, group->frame.function);
        lowest->value = lowest->value ? LESSER(lowest->value, address) : address;
        if (group->self.weight > 0)
            vector_push(&entries, (struct cost_line){group->frame, NULL, group->self.weight});
    }
    struct amount hidden = pairs.tree.nodes.items[0].self;
    if (hidden.weight > 0)
        vector_push(&entries, (struct cost_line){.weight = hidden.weight});
    bool calls_are_exact = true;
    vector_for_each (pair, &pairs.list) {
        if (!pair->caller.function)
            continue;
        vector_push(&entries, (struct cost_line){pair->caller, pair, pair->first_cost});
        writing.has_counts |= !isnan(pair->calls);
        calls_are_exact &= !isnan(pair->calls);
    }
    vector_sort(&entries, compare_entries);
    put_header(query, calls_are_exact, writing.has_counts, stream);
    put_entries(&writing, entries.items, entries.count);
    for (size_t i = 0; i < NAME_KINDS; i++)
        map_free(&writing.numbers[i]);
    map_free(&writing.lowest_address);
    return NULL;
}

const struct exporter exporter_callgrind = {
    .name = "callgrind",
    .summary = "Lines, instructions and calls, for KCachegrind and callgrind_annotate",
    .write = write_callgrind,
};
