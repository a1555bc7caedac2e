#include "collect/python/interpreters.h"

#include "arch/perf_registers.h"
#include "base/hash.h"
#include "base/string_map.h"
#include "base/text/lines.h"
#include "elf/sections.h"
#include "process/live_files.h"

#include <inttypes.h>

/* It holds _PyRuntime alone, and outlasts stripping. */
#define RUNTIME_SECTION ".PyRuntime"

enum {
    MOST_OTHERS = 4096
};

struct python_file {
    struct elf_module *elf;
    struct python_layout layout;
};

struct python_process {
    uint64_t began_at, mapped_at; /* its last fork or exec, and when it got its interpreter */
    struct python_interpreter interpreter;
};

struct interpreters {
    pthread_mutex_t files_lock, processes_lock;
    struct string_map files;
    struct string_map others; /* the mappings of what is no Python that can be read */
    struct map processes;
};

/* Every build knows the tag of its cached bytecode, "cpython-311", and most know the ending of
 * their extensions, ".cpython-311-x86_64-linux-gnu.so". 0 if there is neither, or they disagree. */
static uint32_t minor_version(const struct elf_module *file)
{
    static const char tag[] = "cpython-3";
    struct address_range range = elf_section_range(file, ".rodata");
    struct cursor all = elf_bytes_at(file, range.start);
    struct cursor rest = cursor_slice(&all, range.end - range.start);
    uint32_t minor = 0;
    for (const uint8_t *at; (at = memmem(rest.at, cursor_left(&rest), tag, strlen(tag)));) {
        rest.at = at + strlen(tag);
        const char *text = cursor_text(&rest), *ending = text + strspn(text, "0123456789");
        if (ending == text || (*ending && !text_ends_with(ending, ".so")))
            continue;
        uint32_t found = (uint32_t)strtoul(text, NULL, 10);
        if (minor && found != minor)
            return 0;
        minor = found;
    }
    return minor;
}

static const char *find_layout(const struct elf_module *file, uint32_t minor,
                               struct python_layout *layout)
{
    struct address_range section = elf_section_range(file, RUNTIME_SECTION);
    struct cursor bytes = elf_bytes_at(file, section.start);
    uint64_t runtime[PYTHON_PUBLISHED_WORDS] = {0};
    memcpy(runtime, bytes.at, LESSER(cursor_left(&bytes), sizeof runtime));
    const char *problem = python_layout_find(minor, runtime, layout);
    return problem                                        ? problem
           : elf_module_machine(file) != machine_native() ? "dwell reads only 64-bit builds"
           : !section.end                                 ? "it lacks the section " RUNTIME_SECTION
                                                          : NULL;
}

bool interpreter_is_readable(const struct elf_module *file)
{
    return elf_has_section(file, RUNTIME_SECTION) &&
           !find_layout(file, minor_version(file), &(struct python_layout){0});
}

char *interpreter_problem(const struct elf_module *file)
{
    uint32_t minor = minor_version(file);
    const char *problem = find_layout(file, minor, &(struct python_layout){0});
    return !problem ? NULL
           : minor  ? xformat("it is Python 3.%u, and %s", minor, problem)
                    : xformat("its version is not known, and %s", problem);
}

static struct python_file *open_file(const char *path)
{
    AUTO(auto_elf_module) struct elf_module *elf = NULL;
    if (elf_file_has_section(path, RUNTIME_SECTION))
        error_free(elf_module_open(path, &elf));
    struct python_file file;
    if (!elf || find_layout(elf, minor_version(elf), &file.layout))
        return NULL;
    file.elf = TAKE(elf);
    return xmemdup(&file, sizeof file);
}

/* The process may have a root folder of its own, and the file may have been removed. */
static char *reach_file(uint32_t pid, const struct map_event *map, struct file_identity *identity)
{
    char *paths[] = {xformat("/proc/%u/root%s", pid, map->path), xstrdup(map->path),
                     xformat("/proc/%u/exe", pid),
                     xformat("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, map->start, map->end)};
    char *found = NULL;
    for (size_t i = 0; i < LENGTH(paths); i++) {
        if (!found && file_identify(paths[i], identity) &&
            (!map->inode || identity->inode == map->inode))
            found = TAKE(paths[i]);
        free(paths[i]);
    }
    return found;
}

/* perf events give a build id in place of the inode. */
static bool has_build_id(const struct python_file *file, const struct map_event *map)
{
    AUTO_FREE char *wanted = build_id_text(map->build_id, map->build_id_size);
    return text_starts_with(elf_module_build_id(file->elf), wanted);
}

static const struct python_file *find_file(struct interpreters *interpreters, uint32_t pid,
                                           const struct map_event *map)
{
    struct string_key mapping =
        TEXT_KEY(map->path, map->inode, hash_bytes(map->build_id, map->build_id_size));
    if (map->path[0] != '/' || string_map_find(&interpreters->others, mapping))
        return NULL;
    struct file_identity identity;
    AUTO_FREE char *path = reach_file(pid, map, &identity);
    if (!path)
        return NULL;
    struct string_key key = NUMBERS_KEY(identity.device, identity.inode, identity.modified_ns);
    struct python_file *file = string_map_pointer(&interpreters->files, key);
    if (!file && (file = open_file(path)))
        string_map_insert(&interpreters->files, key)->pointer = file;
    if (string_map_count(&interpreters->others) >= MOST_OTHERS)
        string_map_free(&interpreters->others);
    if (!file)
        string_map_insert(&interpreters->others, mapping);
    return file;
}

static struct python_interpreter interpreter_of(struct interpreters *interpreters,
                                                const struct event *event)
{
    const struct map_event *map = &event->map;
    pthread_mutex_lock(&interpreters->files_lock);
    const struct python_file *file = find_file(interpreters, event->pid, map);
    pthread_mutex_unlock(&interpreters->files_lock);
    uint64_t bias;
    if (!file || !has_build_id(file, map) ||
        !elf_load_bias(file->elf, (struct address_range){map->start, map->end}, map->offset, &bias))
        return (struct python_interpreter){0};
    struct address_range extent = elf_extent(file->elf);
    return (struct python_interpreter){&file->layout,
                                       elf_section_range(file->elf, RUNTIME_SECTION).start + bias,
                                       {extent.start + bias, extent.end + bias}};
}

static struct python_process *process_of(struct interpreters *interpreters, uint32_t pid)
{
    struct map_entry *entry = map_insert(&interpreters->processes, pid);
    if (!entry->pointer)
        entry->pointer = xcalloc(1, sizeof(struct python_process));
    return entry->pointer;
}

static void note_birth(struct interpreters *interpreters, struct python_process *process,
                       const struct event *event)
{
    const struct python_process *parent =
        event->type == EVENT_FORK ? map_pointer(&interpreters->processes, event->fork.parent_pid)
                                  : NULL;
    process->began_at = event->time;
    if (process->mapped_at < event->time)
        process->interpreter = (struct python_interpreter){0};
    if (parent && parent->interpreter.layout && parent->mapped_at <= event->time) {
        process->interpreter = parent->interpreter;
        process->mapped_at = event->time;
    }
}

/* Of two interpreters the first is the one in use, since its symbols take the place of the other's.
 * But a host may unload its library, and load it anew. */
static bool is_in_use(const struct python_interpreter *interpreter, uint32_t pid)
{
    uint64_t word;
    return interpreter->layout &&
           process_read(pid, interpreter->runtime, &word, sizeof word) == sizeof word;
}

void interpreters_note(struct interpreters *interpreters, const struct event *event)
{
    struct python_interpreter mapped = {0}, former = {0};
    if (event->type == EVENT_MAP) {
        mapped = interpreter_of(interpreters, event);
        if (!mapped.layout || (interpreters_find(interpreters, event->pid, &former) &&
                               is_in_use(&former, event->pid)))
            return;
    } else if (event->type != EVENT_EXEC &&
               (event->type != EVENT_FORK || event->pid == event->fork.parent_pid)) {
        return;
    }
    pthread_mutex_lock(&interpreters->processes_lock);
    struct python_process *process = process_of(interpreters, event->pid);
    if (event->time >= process->began_at && mapped.layout)
        *process = (struct python_process){process->began_at, event->time, mapped};
    else if (event->time >= process->began_at)
        note_birth(interpreters, process, event);
    pthread_mutex_unlock(&interpreters->processes_lock);
}

void interpreters_forget(struct interpreters *interpreters, uint32_t pid)
{
    pthread_mutex_lock(&interpreters->processes_lock);
    free(map_pointer(&interpreters->processes, pid));
    map_remove(&interpreters->processes, pid);
    pthread_mutex_unlock(&interpreters->processes_lock);
}

bool interpreters_find(struct interpreters *interpreters, uint32_t pid,
                       struct python_interpreter *found)
{
    pthread_mutex_lock(&interpreters->processes_lock);
    const struct python_process *process = map_pointer(&interpreters->processes, pid);
    *found = process ? process->interpreter : (struct python_interpreter){0};
    pthread_mutex_unlock(&interpreters->processes_lock);
    return found->layout;
}

struct interpreters *interpreters_new(void)
{
    return xcalloc(1, sizeof(struct interpreters));
}

void interpreters_free(struct interpreters *interpreters)
{
    string_map_for_each (entry, &interpreters->files) {
        struct python_file *file = entry->pointer;
        elf_module_close(file->elf);
        free(file);
    }
    map_for_each (entry, &interpreters->processes)
        free(entry->pointer);
    string_map_free(&interpreters->files);
    string_map_free(&interpreters->others);
    map_free(&interpreters->processes);
    free(interpreters);
}
