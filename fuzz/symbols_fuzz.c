/* An ELF file's names, lines and inlined frames. Any other input is read as a map of JIT code. */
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(auto_elf_module) struct elf_module *module = NULL;
    error_free(elf_module_from_memory("input", data, size, &module));
    if (!module) {
        read_as_map(data, size);
        return 0;
    }
    AUTO(vector_free) struct elf_symbols functions = {0};
    AUTO(vector_free) struct address_ranges ranges = {0};
    elf_list_functions(module, &functions);
    struct symbolizer *symbolizer = symbolizer_new(module);
    for (size_t i = 0; i < LESSER(functions.count, MOST_FUNCTIONS); i++) {
        struct address_range range = functions.items[i].range;
        symbolizer_function_ranges(symbolizer, range.start, &ranges);
        for (uint64_t place = 0; place < PLACES_IN_EACH; place++)
            symbolizer_place(symbolizer,
                             range.start + (range.end - range.start) / PLACES_IN_EACH * place);
    }
    symbolizer_free(symbolizer);
    return 0;
}
