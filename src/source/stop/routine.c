#include "source/stop/routine.h"

#include "base/memory.h"
#include "process/live_files.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

enum {
    ROOM = ROUTINE_SIZE, /* the last bytes of a page */
    MOST_SEGMENTS = 64,
};

#define BEGIN(name) ".pushsection .rodata\n.balign 4\n" #name ":\n"
#define END(name) ".org " #name " + 128\n.popsection\n"

#ifdef __aarch64__
/* X17 is lost on the way back. The ABI leaves it to the linker's veneers. */
__asm__(BEGIN(routine_native) "1:  ldp x8, x0, [sp], #16\n"
                              "    ldp x1, x2, [sp], #16\n"
                              "    ldp x3, x4, [sp], #16\n"
                              "    ldr x5, [sp]\n"
                              "    svc #0\n"
                              "    ldp x1, x2, [sp, #8]\n"
                              "    ldr x3, [sp, #24]\n"
                              "    add sp, sp, #32\n"
                              "    cbz x1, 3f\n"
                              "    tbnz x0, #63, 2f\n"
                              "    ldr w4, [x1]\n"
                              "    add w4, w4, w0\n"
                              "    str w4, [x1]\n"
                              "2:  cmp x0, x2\n"
                              "    b.ge 1b\n"
                              "    b 4f\n"
                              "3:  cmp x0, x2\n"
                              "    b.eq 4f\n"
                              "    str x0, [x3, #8]\n"
                              "4:  mov sp, x3\n"
                              "    ldp x8, x0, [sp]\n"
                              "    ldp x1, x2, [sp, #16]\n"
                              "    ldp x3, x4, [sp, #32]\n"
                              "    ldp x5, x17, [sp, #48]\n"
                              "    msr nzcv, x17\n"
                              "    ldr x17, [sp, #64]\n"
                              "    add sp, sp, #80 + 128\n"
                              "    ret x17\n" END(routine_native));
#else
/* It leaves RCX and R11 as `syscall` does, and returns by a jump to keep a shadow stack level. */
__asm__(BEGIN(routine_native) "1:  pop %rax; pop %rdi; pop %rsi; pop %rdx\n"
                              "    pop %r10; pop %r8; pop %r9\n"
                              "    syscall\n"
                              "    pop %rcx; pop %rdx; pop %rsi\n"
                              "    jrcxz 3f\n"
                              "    test %rax, %rax\n"
                              "    js 2f\n"
                              "    add %eax, (%rcx)\n"
                              "2:  cmp %rdx, %rax\n"
                              "    jge 1b\n"
                              "    jmp 4f\n"
                              "3:  cmp %rdx, %rax\n"
                              "    je 4f\n"
                              "    mov %rax, (%rsi)\n"
                              "4:  mov %rsi, %rsp\n"
                              "    pop %rax; pop %rdi; pop %rsi; pop %rdx\n"
                              "    pop %r10; pop %r8; pop %r9\n"
                              "    mov (%rsp), %r11\n"
                              "    popfq; pop %rcx; pop %rsp\n"
                              "    jmp *%rcx\n" END(routine_native));

__asm__(BEGIN(routine_i386) ".code32\n"
                            "1:  pop %eax; pop %ebx; pop %ecx; pop %edx\n"
                            "    pop %esi; pop %edi; pop %ebp\n"
                            "    int $0x80\n"
                            "    pop %ecx; pop %edx; pop %esi\n"
                            "    jecxz 3f\n"
                            "    test %eax, %eax\n"
                            "    js 2f\n"
                            "    add %eax, (%ecx)\n"
                            "2:  cmp %edx, %eax\n"
                            "    jge 1b\n"
                            "    jmp 4f\n"
                            "3:  cmp %edx, %eax\n"
                            "    je 4f\n"
                            "    mov %eax, (%esi)\n"
                            "4:  mov %esi, %esp\n"
                            "    pop %eax; pop %ebx; pop %ecx; pop %edx\n"
                            "    pop %esi; pop %edi; pop %ebp\n"
                            "    popfl\n"
                            "    ret $4 + 128\n"
                            ".code64\n" END(routine_i386));
#endif

extern const uint8_t routine_native[ROOM] __attribute__((visibility("hidden")));
extern const uint8_t routine_i386[ROOM] __attribute__((visibility("hidden")));

static const struct routine {
    const uint8_t *code;
    unsigned after_call; /* the offset of the instruction that follows the system call */
    unsigned saved_word; /* which word from SP then holds the address of the saved registers */
} routines[MACHINE_AARCH64 + 1] = {
#ifdef __aarch64__
    [MACHINE_AARCH64] = {routine_native, 20, 3},
#else
    [MACHINE_X86_64] = {routine_native, 12, 2},
    [MACHINE_I386] = {routine_i386, 9, 2},
#endif
};

static bool is_routine(struct tracee tracee, uint64_t address)
{
    uint8_t found[ROOM];
    return tracee_read(tracee, address, found, ROOM) &&
           memcmp(found, routines[tracee.machine].code, ROOM) == 0;
}

static bool read_header(struct tracee tracee, uint64_t image, Elf64_Ehdr *header)
{
    Elf32_Ehdr narrow;
    if (!tracee_read(tracee, image, header, sizeof *header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&narrow, header, sizeof narrow);
    if (tracee.machine == MACHINE_I386)
        *header = (Elf64_Ehdr){.e_phoff = narrow.e_phoff,
                               .e_phnum = narrow.e_phnum,
                               .e_shoff = narrow.e_shoff,
                               .e_shnum = narrow.e_shnum,
                               .e_shentsize = narrow.e_shentsize};
    return true;
}

static bool read_segment(struct tracee tracee, uint64_t table, size_t index, Elf64_Phdr *segment)
{
    Elf32_Phdr narrow;
    if (tracee.machine != MACHINE_I386)
        return tracee_read(tracee, table + index * sizeof *segment, segment, sizeof *segment);
    if (!tracee_read(tracee, table + index * sizeof narrow, &narrow, sizeof narrow))
        return false;
    *segment = (Elf64_Phdr){.p_type = narrow.p_type,
                            .p_flags = narrow.p_flags,
                            .p_offset = narrow.p_offset,
                            .p_vaddr = narrow.p_vaddr,
                            .p_memsz = narrow.p_memsz};
    return true;
}

/* Code is mapped in whole pages, and nothing refers to what follows it on its last one. In the vDSO
 * that is the section table, which debuggers read. */
static uint64_t find_room(struct tracee tracee, uint64_t image, bool is_vdso)
{
    uint64_t page = (uint64_t)getpagesize(), bias = 0;
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    if (!read_header(tracee, image, &header))
        return 0;
    for (size_t i = 0; i < LESSER(header.e_phnum, MOST_SEGMENTS); i++) {
        if (!read_segment(tracee, image + header.e_phoff, i, &segment) || segment.p_type != PT_LOAD)
            continue;
        if (segment.p_offset == 0)
            bias = image - segment.p_vaddr;
        uint64_t end = bias + segment.p_vaddr + segment.p_memsz;
        if (is_vdso)
            end = GREATER(end,
                          image + header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize);
        uint64_t spare = -end & (page - 1);
        if ((segment.p_flags & (PF_X | PF_W)) == PF_X && spare >= ROOM)
            return end + spare - ROOM;
    }
    return 0;
}

uint64_t routine_install_at(struct tracee tracee, uint64_t room)
{
    const uint8_t *code = routines[tracee.machine].code;
    return code && (is_routine(tracee, room) || tracee_write(tracee, room, code, ROOM)) ? room : 0;
}

uint64_t routine_install(struct tracee tracee)
{
    /* The loader, the program and the vDSO are never unloaded. */
    static const uint64_t images[] = {AT_BASE, AT_PHDR, AT_SYSINFO_EHDR};
    for (size_t i = 0; i < LENGTH(images); i++) {
        uint64_t image =
            process_auxiliary(tracee.tid, tracee.machine, images[i]) & -(uint64_t)getpagesize();
        uint64_t room = find_room(tracee, image, images[i] == AT_SYSINFO_EHDR);
        if (room && routine_install_at(tracee, room))
            return room;
    }
    return 0;
}

uint64_t routine_saved_registers(struct tracee tracee, uint64_t pc, uint64_t sp)
{
    const struct routine *routine = &routines[tracee.machine];
    uint64_t start = pc - routine->after_call, saved;
    bool is_inside =
        routine->code && (start + ROOM) % (uint64_t)getpagesize() == 0 &&
        is_routine(tracee, start) &&
        tracee_read_words(tracee, sp + routine->saved_word * tracee_word_size(tracee), &saved, 1);
    return is_inside ? saved : 0;
}
