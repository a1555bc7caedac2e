/* A 32-bit library with nothing in it, which a 32-bit program's loader finds in the agent's place.
 * It is spelled out as data, so that building it needs no 32-bit compiler. */
#include <elf.h>
#include <stddef.h>

#if defined(__aarch64__)
#define MACHINE EM_ARM
#define FLAGS EF_ARM_EABI_VER5
#else
#define MACHINE EM_386
#define FLAGS 0
#endif

struct empty_library {
    Elf32_Ehdr header;
    Elf32_Phdr segments[3];
    Elf32_Dyn dynamic[6];
    Elf32_Word hash[4];
    Elf32_Sym symbols[1];
    char strings[4];
};

#define AT(member) offsetof(struct empty_library, member)

extern const struct empty_library image;

__attribute__((section(".image"))) const struct empty_library image = {
    .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_DYN,
               .e_machine = MACHINE,
               .e_version = EV_CURRENT,
               .e_phoff = AT(segments),
               .e_flags = FLAGS,
               .e_ehsize = sizeof image.header,
               .e_phentsize = sizeof *image.segments,
               .e_phnum = sizeof image.segments / sizeof *image.segments},
    .segments = {{PT_LOAD, 0, 0, 0, sizeof image, sizeof image, PF_R | PF_W, 65536},
                 {PT_DYNAMIC, AT(dynamic), AT(dynamic), AT(dynamic), sizeof image.dynamic,
                  sizeof image.dynamic, PF_R | PF_W, 4},
                 /* Without it the loader would make the stack executable. */
                 {PT_GNU_STACK, 0, 0, 0, 0, 0, PF_R | PF_W, 16}},
    .dynamic = {{DT_HASH, {AT(hash)}},
                {DT_SYMTAB, {AT(symbols)}},
                {DT_SYMENT, {sizeof *image.symbols}},
                {DT_STRTAB, {AT(strings)}},
                {DT_STRSZ, {sizeof image.strings}}},
    .hash = {1, 1},
};
