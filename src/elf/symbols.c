#include "elf/symbols.h"

#include "base/search.h"
#include "base/text/lines.h"
#include "elf/debug/debug_file.h"
#include "elf/debug/mini_debug_info.h"
#include "elf/frame_ranges.h"
#include "elf/go_table.h"
#include "elf/linkage.h"

/* How many symbols may lie inside another that is still found. */
enum {
    MAX_NESTED = 16
};

struct symbol_candidate {
    struct elf_definition definition;
    uint64_t limit; /* how far it may reach if it has no size */
    bool is_public;
};

struct symbol_candidates VECTOR(struct symbol_candidate);

struct symbol_table {
    struct elf_symbols functions, variables; /* by address, one for each */
    struct elf_symbols aliases;              /* every function symbol */
    bool aliases_sorted;
    struct elf_definitions definitions; /* the same, by address */
    struct strings owned;
    struct elf_module *mini_debug_info;
    const char *problem;
};

void symbol_table_free(struct symbol_table *table)
{
    if (!table)
        return;
    vector_free(&table->functions);
    vector_free(&table->variables);
    vector_free(&table->aliases);
    vector_free(&table->definitions);
    strings_free(&table->owned);
    elf_module_close(table->mini_debug_info);
    free(table);
}

static const char *own(struct symbol_table *table, char *name)
{
    vector_push(&table->owned, name);
    return name;
}

/* At one address the best name comes first: malloc before __libc_malloc. */
static int compare_candidates(const void *left, const void *right)
{
    const struct symbol_candidate *a = left, *b = right;
    const struct elf_symbol *x = &a->definition.symbol, *y = &b->definition.symbol;
    int order = COMPARE(x->range.start, y->range.start);
    if (!order)
        order = COMPARE(y->range.end > y->range.start, x->range.end > x->range.start);
    if (!order)
        order = COMPARE(b->is_public, a->is_public);
    if (!order)
        order = COMPARE(strspn(x->name, "_"), strspn(y->name, "_"));
    if (!order)
        order = COMPARE(strlen(x->name), strlen(y->name));
    return order ? order : strcmp(x->name, y->name);
}

static bool is_function(const GElf_Sym *symbol, const GElf_Shdr *home, const char *name)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    bool is_label = type == STT_NOTYPE && name[0] != '$' && name[0] != '.';
    return home->sh_flags & SHF_EXECINSTR && symbol->st_value - home->sh_addr < home->sh_size &&
           (type == STT_FUNC || type == STT_GNU_IFUNC || is_label);
}

/* The high bit of a version marks a name that is kept only for old programs, such as cfree. */
static bool is_obsolete(struct cursor versions, int index)
{
    cursor_bytes(&versions, 2 * (uint64_t)index);
    return cursor_u16(&versions) & 0x8000;
}

static void read_table(struct symbol_table *table, const struct elf_module *file, size_t section,
                       struct symbol_candidates *functions, struct symbol_candidates *variables)
{
    AUTO(auto_elf) Elf *elf = elf_module_handle(file);
    Elf_Data *data = elf_getdata(elf_getscn(elf, section), NULL);
    bool dynamic = file->sections.items[section].header.sh_type == SHT_DYNSYM;
    struct cursor versions =
        elf_section_bytes(file, dynamic ? elf_section(file, ".gnu.version") : NULL);
    GElf_Sym symbol;
    const char *source = NULL;
    uint32_t unit = 0;
    for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_symbol_name(file, section, &symbol), *version = strchr(name, '@');
        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
            source = *name ? name : NULL;
            unit++;
            continue;
        }
        if (!*name || !symbol.st_shndx || symbol.st_shndx >= file->sections.count)
            continue;
        const GElf_Shdr *home = &file->sections.items[symbol.st_shndx].header;
        bool code = is_function(&symbol, home, name);
        if (!code && (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size))
            continue;
        bool obsolete = version ? version[1] != '@' : is_obsolete(versions, i);
        if (version)
            name = own(table, xstrndup(name, (size_t)(version - name)));
        /* The exported names alone do not show where the next function begins. */
        bool may_stretch = !dynamic || symbol.st_value == home->sh_addr;
        int binding = GELF_ST_BIND(symbol.st_info);
        /* A linker makes hidden symbols local, and lists them under any file. */
        bool is_static = binding == STB_LOCAL && GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
        struct elf_definition definition = {
            .symbol = {{symbol.st_value, symbol.st_value + symbol.st_size}, name},
            .file = is_static ? source : NULL,
            .unit = is_static ? unit : 0,
            .is_local = binding == STB_LOCAL,
            .is_weak = binding == STB_WEAK || GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC};
        vector_push(code ? functions : variables,
                    (struct symbol_candidate){definition,
                                              may_stretch ? home->sh_addr + home->sh_size : 0,
                                              binding != STB_LOCAL && !obsolete});
    }
}

static void read_tables(struct symbol_table *table, const struct elf_module *file,
                        struct symbol_candidates *functions, struct symbol_candidates *variables)
{
    for (size_t i = 0; file && i < file->sections.count; i++) {
        uint32_t type = file->sections.items[i].header.sh_type;
        if (type == SHT_SYMTAB || type == SHT_DYNSYM)
            read_table(table, file, i, functions, variables);
    }
}

/* Hand-written code often has no size. It ends at the first sign of anything else. */
static uint64_t unsized_end(struct elf_module *module, const struct symbol_candidate *candidate,
                            uint64_t next)
{
    struct address_range frame;
    uint64_t start = candidate->definition.symbol.range.start;
    bool described = elf_frame_range_at(module, start, &frame);
    uint64_t limit = described && frame.start == start ? frame.end : candidate->limit;
    return LESSER(LESSER(limit, frame.end), next);
}

static void choose(struct elf_module *module, struct symbol_candidates *candidates,
                   struct elf_symbols *chosen)
{
    vector_sort(candidates, compare_candidates);
    uint64_t covered = 0;
    for (size_t i = 0, next = 0; i < candidates->count; i = next) {
        const struct symbol_candidate *all = candidates->items;
        struct elf_symbol symbol = all[i].definition.symbol;
        while (next < candidates->count &&
               all[next].definition.symbol.range.start == symbol.range.start)
            next++;
        if (symbol.range.end == symbol.range.start && symbol.range.start >= covered)
            symbol.range.end = unsized_end(
                module, &all[i],
                next < candidates->count ? all[next].definition.symbol.range.start : UINT64_MAX);
        if (symbol.range.end > symbol.range.start)
            vector_push(chosen, symbol);
        covered = GREATER(covered, symbol.range.end);
    }
}

size_t elf_symbols_count_up_to(const struct elf_symbols *symbols, uint64_t address)
{
    return PARTITION_POINT(i, symbols->count, symbols->items[i].range.start <= address);
}

static bool find(const struct elf_symbols *symbols, uint64_t address, struct elf_symbol *found)
{
    size_t end = elf_symbols_count_up_to(symbols, address);
    for (size_t i = end; i > 0 && end - i < MAX_NESTED; i--) {
        if (address < symbols->items[i - 1].range.end) {
            *found = symbols->items[i - 1];
            return true;
        }
    }
    return false;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct elf_symbol *a = left, *b = right;
    return COMPARE(a->range.start, b->range.start);
}

static void add_stubs(const struct elf_module *module, struct symbol_table *table)
{
    AUTO(vector_free) struct stubs stubs = {0};
    elf_list_stubs(module, &stubs);
    struct elf_symbol found;
    vector_for_each (stub, &stubs) {
        if (!stub->callee && find(&table->functions, stub->resolver, &found))
            stub->callee = found.name;
        if (find(&table->functions, stub->range.start, &found))
            stub->callee = NULL;
    }
    vector_for_each (stub, &stubs)
        if (stub->callee && *stub->callee)
            vector_push(
                &table->functions,
                (struct elf_symbol){stub->range, own(table, xformat("%s@plt", stub->callee))});
    vector_sort(&table->functions, compare_addresses);
}

static void read_go_table(const struct elf_module *module, struct symbol_candidates *functions)
{
    AUTO(vector_free) struct elf_symbols listed = {0};
    elf_list_go_functions(module, &listed);
    vector_for_each (symbol, &listed)
        vector_push(functions, (struct symbol_candidate){.definition.symbol = *symbol});
}

static struct symbol_table *build(struct elf_module *module, const struct elf_module *debug_file)
{
    struct symbol_table *table = xcalloc(1, sizeof *table);
    AUTO(vector_free) struct symbol_candidates functions = {0};
    AUTO(vector_free) struct symbol_candidates variables = {0};
    read_tables(table, module, &functions, &variables);
    read_tables(table, debug_file, &functions, &variables);
    if (!debug_file && !elf_section(module, ".symtab")) {
        AUTO_ERROR struct error *error = mini_debug_info_open(module, &table->mini_debug_info);
        table->problem = error ? own(table, xstrdup(error->message)) : NULL;
        read_tables(table, table->mini_debug_info, &functions, &variables);
        read_go_table(module, &functions);
    }
    choose(module, &functions, &table->functions);
    choose(module, &variables, &table->variables);
    vector_for_each (candidate, &functions) {
        vector_push(&table->aliases, candidate->definition.symbol);
        vector_push(&table->definitions, candidate->definition);
    }
    add_stubs(module, table);
    return table;
}

static struct symbol_table *table_of(struct elf_module *module)
{
    const struct elf_module *debug_file = elf_debug_file(module);
    pthread_mutex_lock(&module->lock);
    struct symbol_table **table = &module->symbols[debug_file != NULL];
    if (!*table)
        *table = build(module, debug_file);
    pthread_mutex_unlock(&module->lock);
    return *table;
}

bool elf_function_at(struct elf_module *module, uint64_t address, struct elf_symbol *function)
{
    const struct elf_symbols *named = &table_of(module)->functions;
    if (find(named, address, function))
        return true;
    struct address_range range;
    if (!elf_frame_range_at(module, address, &range))
        return false;
    size_t after = elf_symbols_count_up_to(named, address);
    if (after)
        range.start = GREATER(range.start, named->items[after - 1].range.end);
    if (after < named->count)
        range.end = LESSER(range.end, named->items[after].range.start);
    *function = (struct elf_symbol){range, NULL};
    return true;
}

void elf_definitions_at(struct elf_module *module, uint64_t start, struct elf_definitions *found)
{
    const struct elf_definitions *all = &table_of(module)->definitions;
    size_t first = PARTITION_POINT(i, all->count, all->items[i].symbol.range.start < start);
    for (; first < all->count && all->items[first].symbol.range.start == start; first++)
        vector_push(found, all->items[first]);
}

const char *elf_symbols_problem(struct elf_module *module)
{
    return table_of(module)->problem;
}

static bool comments_on(const struct elf_module *file, const char *words)
{
    struct cursor text = elf_section_bytes(file, elf_section(file, ".comment"));
    return cursor_left(&text) && memmem(text.at, cursor_left(&text), words, strlen(words));
}

enum folding_linker elf_folding_linker(struct elf_module *module)
{
    const struct elf_module *file = elf_debug_file(module) ?: module;
    if (elf_section(module, ".note.gnu.gold-version"))
        return LINKER_GOLD;
    return comments_on(file, "LLD ") || comments_on(file, "mold ") ? LINKER_LLD : LINKER_OTHER;
}

bool elf_variable_at(struct elf_module *module, uint64_t address, struct elf_symbol *variable)
{
    return find(&table_of(module)->variables, address, variable);
}

static int compare_names(const void *left, const void *right)
{
    const struct elf_symbol *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : compare_addresses(a, b);
}

const struct elf_symbols *elf_functions_by_name(struct elf_module *module)
{
    struct symbol_table *table = table_of(module);
    pthread_mutex_lock(&module->lock);
    if (!table->aliases_sorted)
        vector_sort(&table->aliases, compare_names);
    table->aliases_sorted = true;
    pthread_mutex_unlock(&module->lock);
    return &table->aliases;
}

size_t elf_symbols_lower_bound(const struct elf_symbols *by_name, const char *name)
{
    return PARTITION_POINT(i, by_name->count, strcmp(by_name->items[i].name, name) < 0);
}

bool elf_function_named(struct elf_module *module, const char *name, struct elf_symbol *function)
{
    const struct elf_symbols *by_name = elf_functions_by_name(module);
    size_t index = elf_symbols_lower_bound(by_name, name);
    return index < by_name->count && !strcmp(by_name->items[index].name, name) &&
           elf_function_at(module, by_name->items[index].range.start, function);
}

void elf_list_functions(struct elf_module *module, struct elf_symbols *functions)
{
    size_t first = functions->count, count;
    vector_for_each (symbol, &table_of(module)->functions)
        vector_push(functions, *symbol);
    const struct address_range *frames = elf_frame_ranges(module, &count);
    struct elf_symbol function;
    for (size_t i = 0; i < count; i++)
        if (elf_function_at(module, frames[i].start, &function) && !function.name)
            vector_push(functions, function);
    if (functions->count > first)
        qsort(functions->items + first, functions->count - first, sizeof function,
              compare_addresses);
}

bool elf_symbol_is_stub(const struct elf_symbol *symbol)
{
    return symbol->name && text_ends_with(symbol->name, "@plt");
}
