#include "elf/frame_ranges.h"

#include "base/map.h"
#include "base/search.h"
#include "elf/internal.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* libdw splits the table into entries, but leaves their addresses encoded. */
static uint64_t read_encoded(struct cursor *bytes, uint8_t encoding, size_t word)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
        return cursor_unsigned(bytes, word);
    case DW_EH_PE_udata4:
        return cursor_u32(bytes);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_u32(bytes);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(bytes);
    default:
        cursor_fail(bytes);
        return 0;
    }
}

static uint8_t address_encoding(const Dwarf_CIE *cie, size_t word)
{
    struct cursor data = cursor_over(cie->augmentation_data, cie->augmentation_data_size);
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return cursor_u8(&data);
        if (*letter == 'L')
            cursor_bytes(&data, 1);
        if (*letter == 'P')
            read_encoded(&data, cursor_u8(&data), word);
    }
    return DW_EH_PE_absptr;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct address_range *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static void read_ranges(struct elf_module *module, const struct section *section)
{
    struct cursor table = elf_section_bytes(module, section);
    Elf_Data data = {.d_buf = (void *)table.at, .d_size = cursor_left(&table)};
    size_t word = module->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    AUTO(map_free) struct map encodings = {0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next;
         !dwarf_next_cfi(module->header.e_ident, &data, true, at, &next, &entry); at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            map_insert(&encodings, at)->value = address_encoding(&entry.cie, word);
            continue;
        }
        uint8_t encoding = (uint8_t)map_value(&encodings, entry.fde.CIE_pointer);
        struct cursor fields = {entry.fde.start, entry.fde.end, false};
        uint64_t start = read_encoded(&fields, encoding, word);
        uint64_t size = read_encoded(&fields, encoding, word);
        if ((encoding & 0x70) == DW_EH_PE_pcrel)
            start += section->header.sh_addr + (uint64_t)(entry.fde.start - table.at);
        if (!fields.failed && start < start + size && elf_is_code(module, start))
            vector_push(&module->frame_ranges, (struct address_range){start, start + size});
    }
    vector_sort(&module->frame_ranges, compare_ranges);
}

const struct address_range *elf_frame_ranges(struct elf_module *module, size_t *count)
{
    pthread_mutex_lock(&module->lock);
    const struct section *section =
        module->frame_ranges_read ? NULL : elf_section(module, ".eh_frame");
    if (section)
        read_ranges(module, section);
    module->frame_ranges_read = true;
    pthread_mutex_unlock(&module->lock);
    *count = module->frame_ranges.count;
    return module->frame_ranges.items;
}

bool elf_frame_range_at(struct elf_module *module, uint64_t address, struct address_range *range)
{
    size_t count;
    const struct address_range *ranges = elf_frame_ranges(module, &count);
    size_t after = PARTITION_POINT(i, count, ranges[i].start <= address);
    if (after && address < ranges[after - 1].end) {
        *range = ranges[after - 1];
        return true;
    }
    range->start = after ? ranges[after - 1].end : 0;
    range->end = after < count ? ranges[after].start : UINT64_MAX;
    return false;
}
