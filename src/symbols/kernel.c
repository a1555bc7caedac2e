#include "symbols/kernel.h"

#include "base/search.h"
#include "base/system/file.h"
#include "base/text/lines.h"

enum {
    PAGE = 4096,
    LONGEST_LINE = 1024,
    /* Room that is not used costs nothing, and growing would copy it all. */
    USUAL_SYMBOLS = 1 << 19,
    USUAL_NAME_BYTES = 16 << 20,
};

struct kallsyms_line {
    uint64_t address;
    bool is_code;
    const char *name, *module; /* the module is "" for the kernel itself */
    size_t name_length;
};

/* ADDRESS TYPE NAME, then a tab and the module. There are so many that strtoull() is too slow. */
static bool read_line(FILE *list, char line[LONGEST_LINE], struct kallsyms_line *listed)
{
    while (fgets_unlocked(line, LONGEST_LINE, list)) {
        char *rest = line;
        for (listed->address = 0; *rest >= '0'; rest++)
            listed->address = listed->address << 4 | (uint64_t)((*rest & 15) + 9 * (*rest >> 6));
        if (!rest[0] || !rest[1] || !rest[2])
            continue;
        listed->is_code = (rest[1] | ' ') == 't' || (rest[1] | ' ') == 'w';
        listed->name = rest += strlen(" T ");
        while ((unsigned char)*rest >= ' ')
            rest++;
        listed->name_length = (size_t)(rest - listed->name);
        listed->module = *rest == '\t' ? rest + 1 : "";
        *rest = '\0';
        return true;
    }
    return false;
}

uint64_t kernel_text_start(const char *path)
{
    AUTO_FCLOSE FILE *list = fopen(path, "re");
    char line[LONGEST_LINE];
    for (struct kallsyms_line listed; list && read_line(list, line, &listed);)
        if (listed.is_code)
            return listed.address;
    return 0;
}

char *kernel_boot_id(void)
{
    AUTO_FREE char *text = file_read_text("/proc/sys/kernel/random/boot_id");
    struct buffer id = {0};
    for (const char *at = text; at && *at; at++)
        if (*at != '-')
            buffer_append_byte(&id, (uint8_t)*at);
    return buffer_take_text(&id);
}

/* The linker's marks, such as _etext and __sched_text_start, are listed as functions. */
static bool is_mark(const char *name)
{
    return name[0] == '_' && strstr(name, "text") &&
           (text_ends_with(name, "text_start") || text_ends_with(name, "text_end") ||
            !strcmp(name, "_etext") || !strcmp(name, "_einittext") || !strcmp(name, "_stext") ||
            !strcmp(name, "_text"));
}

static void add(struct kernel_symbols *kernel, const struct kallsyms_line *listed)
{
    struct kernel_symbol symbol = {listed->address, 0, 0};
    if (*listed->module)
        symbol.module =
            (uint32_t)string_map_intern(&kernel->module_numbers, TEXT_KEY(listed->module));
    if (listed->is_code && !is_mark(listed->name)) {
        symbol.name = (uint32_t)kernel->names.size;
        buffer_append(&kernel->names, listed->name, listed->name_length + 1);
    }
    struct kernel_symbol *last = kernel->symbols.count ? vector_last(&kernel->symbols) : NULL;
    if (!last || last->address != symbol.address)
        vector_push(&kernel->symbols, symbol);
    else if (symbol.name)
        *last = symbol;
}

static int compare_symbols(const void *left, const void *right)
{
    const struct kernel_symbol *a = left, *b = right;
    int order = COMPARE(a->address, b->address);
    return order ? order : COMPARE(a->name, b->name);
}

/* The kernel's own symbols come first and in order. Those of its modules follow in none. */
static void read_past(struct kernel_symbols *kernel, uint64_t address)
{
    if (!kernel->list) {
        kernel->list = fopen(kernel->path, "re");
        vector_reserve(&kernel->symbols, USUAL_SYMBOLS);
        buffer_reserve(&kernel->names, USUAL_NAME_BYTES);
        buffer_append_byte(&kernel->names, 0);
        if (kernel->list)
            setvbuf(kernel->list, kernel->list_buffer, _IOFBF, sizeof kernel->list_buffer);
    }
    char line[LONGEST_LINE];
    for (struct kallsyms_line listed;;) {
        size_t count = kernel->symbols.count;
        const struct kernel_symbol *all = kernel->symbols.items;
        if (count && !all[count - 1].module && all[count - 1].address > address &&
            all[0].address <= address)
            return;
        if (!kernel->list || !read_line(kernel->list, line, &listed))
            break;
        if (listed.address && (count || listed.is_code))
            add(kernel, &listed);
    }
    kernel->finished = true;
    struct kernel_symbol *all = kernel->symbols.items;
    for (size_t i = 1; i < kernel->symbols.count; i++)
        if (all[i].address < all[i - 1].address) {
            vector_sort(&kernel->symbols, compare_symbols);
            break;
        }
}

const char *kernel_function_at(struct kernel_symbols *kernel, uint64_t address)
{
    if (!kernel->finished)
        read_past(kernel, address);
    const struct kernel_symbol *all = kernel->symbols.items;
    size_t after = PARTITION_POINT(i, kernel->symbols.count, all[i].address <= address);
    if (!after || !all[after - 1].name)
        return NULL;
    /* Symbols have no size. Unlisted code may follow a module's last one, on another page. */
    const struct kernel_symbol *found = &all[after - 1];
    bool is_last = after == kernel->symbols.count || all[after].module != found->module;
    if (is_last && address / PAGE != found->address / PAGE)
        return NULL;
    return buffer_text(&kernel->names) + found->name;
}

void kernel_symbols_free(struct kernel_symbols *kernel)
{
    auto_fclose(&kernel->list);
    vector_free(&kernel->symbols);
    buffer_free(&kernel->names);
    string_map_free(&kernel->module_numbers);
}
