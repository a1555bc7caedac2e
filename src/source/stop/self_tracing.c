#include "source/stop/self_tracing.h"

#include "base/string_map.h"
#include "base/system/file.h"
#include "elf/module.h"
#include "source/stop/ignored_signals.h"

#include <fcntl.h>
#include <gelf.h>
#include <sched.h>
#include <string.h>
#include <sys/ptrace.h>

enum {
    LARGEST_ENVIRONMENT = 4 << 20,
    MOST_KNOWN_FILES = 4096,
};

static bool names_leak_checker(const void *text, size_t size)
{
    static const char *const names[] = {"libasan.so",  "liblsan.so",  "libclang_rt.asan",
                                        "__asan_init", "__lsan_init", "__hwasan_init"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (memmem(text, size, names[i], strlen(names[i])))
            return true;
    return false;
}

/* A sanitizer that is linked in exports a `pthread_create` of its own. */
static enum tracing_habit habit_in_table(Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *symbols = elf_getdata(section, NULL);
    Elf_Data *names = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
    GElf_Sym symbol;
    enum tracing_habit habit = TRACES_NOTHING;
    if (names && names->d_buf && names_leak_checker(names->d_buf, names->d_size))
        return TRACES_ITSELF;
    for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        if (name && header->sh_type == SHT_DYNSYM && symbol.st_size &&
            strcmp(name, "pthread_create") == 0)
            return TRACES_ITSELF;
        if (name && !habit && strcmp(name, "ptrace") == 0)
            habit = TRACES_CHILDREN;
        if (name && strcmp(name, "sendmmsg") == 0 && !signal_actions_are_shown())
            habit = SENDS_BATCHES;
    }
    return habit;
}

/* Goes by the first table: the dynamic symbols, if there are any. */
static enum tracing_habit habit_of_file(const char *path)
{
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    while ((section = elf_nextscn(elf, section)))
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB))
            break;
    enum tracing_habit habit = section ? habit_in_table(elf, section, &header) : TRACES_NOTHING;
    elf_end(elf);
    return habit;
}

/* Only the files' own names count: the agent lies in a folder that is named after ASan. */
static bool lists_leak_checker(const char *libraries)
{
    AUTO_FREE char *list = xstrdup(libraries);
    for (char *rest = list, *path; (path = strsep(&rest, ": "));)
        if (names_leak_checker(path_base(path), strlen(path_base(path))))
            return true;
    return false;
}

static bool preloads_leak_checker(uint32_t tid)
{
    AUTO_FREE char *path = xformat("/proc/%u/environ", tid);
    AUTO(buffer_free) struct buffer variables = {0};
    AUTO_ERROR struct error *error = file_read(path, LARGEST_ENVIRONMENT, &variables);
    const char *text = buffer_text(&variables);
    for (const char *at = text; !error && at < text + variables.size; at += strlen(at) + 1)
        if (strncmp(at, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0)
            return lists_leak_checker(at);
    return false;
}

enum tracing_habit tracing_habit_of(struct string_map *known, uint32_t tid)
{
    AUTO_FREE char *path = xformat("/proc/%u/exe", tid);
    struct file_identity file;
    if (!file_identify(path, &file))
        return TRACES_NOTHING;
    if (preloads_leak_checker(tid))
        return TRACES_ITSELF;
    struct string_key key = NUMBERS_KEY(file.device, file.inode, file.touched_ns);
    if (string_map_count(known) >= MOST_KNOWN_FILES)
        string_map_free(known);
    if (!string_map_find(known, key))
        string_map_insert(known, key)->value = habit_of_file(path);
    return (enum tracing_habit)string_map_value(known, key);
}

uint32_t tracing_wanted_by(uint32_t tid, enum machine machine, const struct call *call)
{
    const char *name = call_classify(machine, call->number).name;
    uint64_t first = call->arguments[0];
    /* The helper that LeakSanitizer starts in this way attaches to each of its threads. */
    if (name && strcmp(name, "clone") == 0)
        return first & CLONE_UNTRACED ? tid : 0;
    if (!name || strcmp(name, "ptrace") != 0)
        return 0;
    return first == PTRACE_TRACEME                           ? tid
           : first == PTRACE_ATTACH || first == PTRACE_SEIZE ? (uint32_t)call->arguments[1]
                                                             : 0;
}
