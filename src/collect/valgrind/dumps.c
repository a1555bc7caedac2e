#include "collect/valgrind/dumps.h"

#include "base/system/file.h"
#include "base/text/lines.h"
#include "collect/calls/patch/code_map.h"
#include "store/foreign/callgrind.h"
#include "store/simulated.h"
#include "store/tables/calls/edge.h"
#include "store/tables/property.h"
#include "symbols/demangle.h"

#define LARGEST_DUMP ((size_t)4 << 30)

struct address {
    module_id module;
    uint64_t offset;
};

struct dump {
    struct dump_reading *reading;
    struct store *names;
    struct map bias_of_module;
    module_id program;
    measure_id measures[CALLGRIND_MOST_EVENTS]; /* 0 for an event that is not kept */
    stack_id root;
    thread_id thread;
};

static module_id module_of(const struct dump *dump, text_id object)
{
    const char *path = text_at(dump->names, object);
    struct dump_reading *reading = dump->reading;
    if (!object)
        return 0;
    struct map_entry *known = string_map_insert(&reading->module_of_path, TEXT_KEY(path));
    if (!known->value) {
        bool is_copy = reading->run->stand_in && file_is_same(path, reading->run->stand_in);
        struct map_event whole = {.end = UINT32_MAX,
                                  .path = is_copy ? reading->run->original : path};
        known->value = modules_map(reading->totals.modules, 0, 0, &whole).module->row;
    }
    return (module_id)known->value;
}

static struct elf_module *elf_of(const struct dump *dump, module_id module)
{
    return modules_elf(dump->reading->totals.modules, module);
}

static struct instruction instruction_of(const struct dump *dump, struct address address)
{
    struct elf_module *elf = elf_of(dump, address.module);
    AUTO_ERROR struct error *error = elf ? decoder_prepare(elf_module_machine(elf)) : NULL;
    return elf && !error ? module_instruction(elf, address.offset)
                         : (struct instruction){.size = 1, .flow = FLOW_INVALID};
}

/* Callgrind knows no file for the code outside .text, such as stubs. A call there shows the bias.
 */
static void learn_bias(void *context, const struct callgrind_record *record)
{
    struct dump *dump = context;
    if (record->kind != CALLGRIND_CALL || record->to.object || !record->from.object)
        return;
    module_id module = module_of(dump, record->from.object);
    uint64_t target = instruction_of(dump, (struct address){module, record->from.address}).target;
    if (target && (record->to.address - target) % 4096 == 0)
        map_insert(&dump->bias_of_module, module)->value = record->to.address - target;
}

static struct address address_of(const struct dump *dump, const struct callgrind_place *place)
{
    if (place->object)
        return (struct address){module_of(dump, place->object), place->address};
    map_for_each (entry, &dump->bias_of_module)
        if (elf_is_code(elf_of(dump, (module_id)entry->key), place->address - entry->value))
            return (struct address){(module_id)entry->key, place->address - entry->value};
    return (struct address){0};
}

static location_id location_of(const struct dump *dump, struct address address, bool is_call)
{
    return stacks_module_location(dump->reading->stacks, address.module, address.offset, is_call);
}

static measure_id measure_of_event(struct store *store, const char *event)
{
    static const char *const events[SIMULATED_COUNT] = {
        " Ir ", " I1mr ", " Dr Dw ", " D1mr D1mw ", " ILmr DLmr DLmw ", " Bc Bi ", " Bcm Bim "};
    AUTO_FREE char *word = xformat(" %s ", event);
    for (enum simulated which = 0; which < SIMULATED_COUNT; which++)
        if (strstr(events[which], word))
            return measure_of_metric(store,
                                     metric_named(store, simulated_metric(which), UNIT_COUNT,
                                                  which ? QUALITY_SIMULATED : QUALITY_EXACT));
    return 0;
}

static void take_cost(struct dump *dump, const struct callgrind_record *record)
{
    struct store *store = dump->reading->totals.store;
    stack_id stack =
        stack_push(store, dump->root, location_of(dump, address_of(dump, &record->from), false));
    stack_heat_add(&dump->reading->heat, stack, record->costs[0]);
    for (size_t i = 0; i < record->header->event_count; i++)
        if (record->costs[i] > 0 && dump->measures[i])
            sample_add(store, &(struct sample){.weight = (uint64_t)record->costs[i],
                                               .thread = dump->thread,
                                               .stack = stack,
                                               .measure = dump->measures[i]});
}

static bool is_stub(const struct dump *dump, struct address address)
{
    struct elf_symbol symbol;
    return elf_function_at(elf_of(dump, address.module), address.offset, &symbol) &&
           elf_symbol_is_stub(&symbol);
}

static bool is_selected(const struct dump *dump, struct address callee, const char *symbol)
{
    const struct count_selection *selection = dump->reading->selection;
    AUTO_FREE char *name = symbol && selection->has_pattern ? demangle(symbol) : NULL;
    const char *path = modules_find(dump->reading->totals.modules, callee.module)->path;
    return !is_stub(dump, callee) &&
           (count_selects_file(selection, path, callee.module == dump->program) ||
            count_selects_function(selection, name));
}

/* Callgrind also takes any jump to the start of a symbol for a call. */
static void take_transfer(struct dump *dump, const struct callgrind_record *record)
{
    struct dump_reading *reading = dump->reading;
    struct address from = address_of(dump, &record->from), to = address_of(dump, &record->to);
    struct instruction instruction = instruction_of(dump, from);
    bool is_call = instruction.flow == FLOW_CALL;
    if (record->count && from.module && !is_call)
        jump_add(reading->totals.store,
                 &(struct jump){reading->totals.run, from.module, from.offset,
                                to.module == from.module ? to.offset : 0, record->count});
    struct elf_symbol callee;
    if (!elf_of(dump, to.module) || !elf_function_at(elf_of(dump, to.module), to.offset, &callee) ||
        callee.range.start != to.offset || (callee.name && strstr(callee.name, ".cold")) ||
        (!is_call && from.module == to.module && range_holds(callee.range, from.offset)))
        return;
    from.offset += is_call ? instruction.size - 1U : 0;
    location_id caller = location_of(dump, from, is_call);
    if (record->costs[0] > 0)
        map_insert(&reading->costs_of_calls, map_key_pair(caller, location_of(dump, to, false)))
            ->value += (uint64_t)record->costs[0];
    /* A stub that is not yet bound goes on in the nameless head of its table. */
    bool is_binding = !is_call && !callee.name && from.module == to.module && is_stub(dump, from);
    if (record->count && !is_binding && is_selected(dump, to, callee.name))
        call_counts_add(&reading->totals, dump->thread, caller, to.module, to.offset,
                        record->count);
}

static void take(void *context, const struct callgrind_record *record)
{
    (record->kind == CALLGRIND_COST ? take_cost : take_transfer)(context, record);
}

static void note_caches(const struct dump *dump, const struct callgrind_header *header)
{
    struct call_counts *totals = &dump->reading->totals;
    AUTO(buffer_free) struct buffer text = {0};
    vector_for_each (description, &header->descriptions) {
        const char *line = text_at(dump->names, *description);
        if (strstr(line, " cache: "))
            buffer_printf(&text, "%s%s.", text.size ? " " : "", line);
    }
    if (text.size)
        run_add_property(totals->store, totals->run, PROPERTY_SIMULATED_CACHES, buffer_text(&text),
                         0);
}

/* The loader and the C library can be run too, but have a library's name. */
static void find_program(void *context, const struct callgrind_record *record)
{
    struct dump *dump = context;
    module_id module = module_of(dump, record->from.object);
    const char *name = path_base(text_at(dump->names, record->from.object));
    if (!dump->program && elf_of(dump, module) && elf_entry_point(elf_of(dump, module)) &&
        !strstr(name, ".so"))
        dump->program = module;
    learn_bias(context, record);
}

static void begin(struct dump *dump, const struct callgrind_header *header)
{
    struct dump_reading *reading = dump->reading;
    struct store *store = reading->totals.store;
    for (size_t i = 0; i < header->event_count; i++)
        dump->measures[i] = measure_of_event(store, text_at(dump->names, header->events[i]));
    dump->root = stack_push_marker(store, 0, MARKER_TRUNCATED);
    struct map_entry *thread = map_insert(&reading->threads, header->pid);
    if (!thread->value) {
        text_id name =
            text_intern(store, path_base(text_at(store, module_at(store, dump->program)->path)));
        uint32_t pid = (uint32_t)header->pid;
        process_id process =
            process_add(store, &(struct process){reading->totals.run, .pid = pid, .name = name});
        thread->value = thread_add(
            store, &(struct thread){process, pid, .name = text_intern(store, "all threads")});
    }
    dump->thread = (thread_id)thread->value;
    note_caches(dump, header);
}

static void dump_free(struct dump *dump)
{
    store_free(dump->names);
    map_free(&dump->bias_of_module);
}

struct error *dump_read(struct dump_reading *reading, const char *path)
{
    AUTO(buffer_free) struct buffer text = {0};
    TRY(file_read(path, LARGEST_DUMP, &text));
    AUTO(dump_free) struct dump dump = {reading, .names = store_new()};
    AUTO(callgrind_reader_free)
    struct callgrind_reader reader = {dump.names, find_program, .context = &dump};
    AUTO_ERROR struct error *error = callgrind_read(&reader, text.data, text.size);
    if (error || !reader.header.has_totals) {
        reading->lacks_end = true;
        return NULL;
    }
    if (!reading->stacks)
        reading->stacks = stacks_new(reading->totals.store, reading->totals.modules);
    begin(&dump, &reader.header);
    reader.take = take;
    return callgrind_read(&reader, text.data, text.size);
}

void dump_reading_finish(struct dump_reading *reading)
{
    struct store *store = reading->totals.store;
    metric_id instructions = metric_find(store, METRIC_INSTRUCTIONS_RUN);
    call_counts_write(&reading->totals);
    map_for_each (entry, &reading->costs_of_calls)
        edge_add(store, &(struct edge){reading->totals.run, (location_id)(entry->key >> 32),
                                       location_outer_function(store, (location_id)entry->key),
                                       instructions, entry->value});
    if (reading->lacks_end)
        run_warn(store, reading->totals.run,
                 "A process was killed or outlived the program, so its counts are missing.");
}

void dump_reading_free(struct dump_reading *reading)
{
    call_counts_free(&reading->totals);
    stacks_free(reading->stacks);
    stack_heat_free(&reading->heat);
    map_free(&reading->threads);
    string_map_free(&reading->module_of_path);
    map_free(&reading->costs_of_calls);
}
