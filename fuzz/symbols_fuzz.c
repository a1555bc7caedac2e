/* An ELF file's names, lines and inlined frames, and those that are left of it in memory. Any other
 * input is read as a map of JIT code. */
#include "elf/go_table.h"
#include "elf/rebuild.h"
#include "fuzz.h"
#include "symbols/demangle.h"
#include "symbols/jit_map.h"
#include "symbols/symbolizer.h"

enum {
    MOST_FUNCTIONS = 64,
    PLACES_IN_EACH = 4,
};

static void read_as_map(const uint8_t *data, size_t size)
{
    AUTO(jit_map_free) struct jit_map map = {0};
    jit_map_parse(data, size, &map);
    for (size_t i = 0; i < LESSER(map.functions.count, MOST_FUNCTIONS); i++) {
        const char *name = jit_function_at(&map, map.functions.items[i].range.start);
        free(demangle(name ? name : ""));
    }
}

static void name_functions(struct elf_module *module)
{
    AUTO(vector_free) struct elf_symbols functions = {0};
    AUTO(vector_free) struct address_ranges ranges = {0};
    elf_list_functions(module, &functions);
    struct symbolizer *symbolizer = symbolizer_new(module);
    for (size_t i = 0; i < LESSER(functions.count, MOST_FUNCTIONS); i++) {
        struct address_range range = functions.items[i].range;
        elf_go_frame_size(module, range.end - 1, &(int32_t){0});
        symbolizer_function_ranges(symbolizer, range.start, &ranges);
        for (uint64_t place = 0; place < PLACES_IN_EACH; place++)
            symbolizer_place(symbolizer,
                             range.start + (range.end - range.start) / PLACES_IN_EACH * place);
    }
    symbolizer_free(symbolizer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(auto_elf_module) struct elf_module *module = NULL;
    error_free(elf_module_from_memory("input", data, size, &module));
    if (module)
        name_functions(module);
    else
        read_as_map(data, size);

    AUTO(buffer_free) struct buffer pages = {0};
    buffer_append(&pages, data, size);
    AUTO(auto_elf_module)
    struct elf_module *rebuilt = elf_module_rebuild("input", &pages, 0x400000);
    if (rebuilt)
        name_functions(rebuilt);
    return 0;
}
