#include "allocators.h"

#include "entry_points.h"
#include "family.h"
#include "mappings.h"
#include "real.h"
#include "sampler.h"

#include <string.h>

int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const void *, size_t),
                                              void (*freeing)(const void *)) __attribute__((weak));
/* Only in those sanitizers that have an allocator. */
size_t __sanitizer_get_allocated_size(const void *block) __attribute__((weak));
const char *gnu_get_libc_version(void);

struct allocator_survey {
    uintptr_t first_malloc; /* the one that the loader gives the program */
    uintptr_t linked_in;    /* a function that allocates, of an allocator in the program itself */
    struct detour_slots slots;
    bool has_seen_program;
    enum malloc_duty duty;
    enum agent_heap_action sight;
};

static void after_sanitizer_allocates(const void *block, size_t size)
{
    if (!sampler_skips(size))
        heap_note_block(block, size, ACTION_ALLOCATED, 0);
}

static void before_sanitizer_frees(const void *block)
{
    if (addresses_may_hold(block))
        heap_note_free(block, ACTION_FREE);
}

static bool holds(uintptr_t start, uintptr_t end, uintptr_t address)
{
    return address >= start && address < end;
}

/* An allocator that is linked in shows where it calls mmap() when it is first used. */
static void warm_up(uintptr_t allocate)
{
    is_in_allocator = true;
    ((allocator_function *)allocate)(1, 0, 0, 0, 0);
    is_in_allocator = false;
}

static void bypass_detours(const struct entry_points *found, struct detour_slots slots)
{
    uintptr_t allocate = 0, release = 0;
    for (size_t i = 0; i < found->count; i++) {
        if ((uintptr_t)found->items[i].function == (uintptr_t)REAL(malloc))
            allocate = detour_original(slots, i);
        if ((uintptr_t)found->items[i].function == (uintptr_t)REAL(free))
            release = detour_original(slots, i);
    }
    if (allocate && release)
        malloc_set_short_way(allocate, release);
}

static int survey_module(struct dl_phdr_info *module, size_t size __attribute__((unused)),
                         void *context)
{
    struct allocator_survey *survey = context;
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD) {
            start = end ? start : module->dlpi_addr + segment->p_vaddr;
            end = module->dlpi_addr + segment->p_vaddr + segment->p_memsz;
        }
    }
    bool is_first = holds(start, end, survey->first_malloc);
    bool is_next = holds(start, end, (uintptr_t)REAL(malloc));
    bool is_program = !*module->dlpi_name && !survey->has_seen_program;
    survey->has_seen_program = true;
    if (holds(start, end, (uintptr_t)survey_module))
        return 0;
    if (holds(start, end, (uintptr_t)gnu_get_libc_version)) {
        survey->duty = is_next ? MALLOC_WATCHES_SOME : survey->duty;
        return 0;
    }
    if (!is_first && !is_next && !is_program && !strstr(module->dlpi_name, "malloc"))
        return 0;

    struct entry_points found;
    entry_points_find(module, &found);
    if (!is_program && (found.is_known || is_next))
        mappings_ignore_code(start, end);
    if (!found.is_known) {
        if (is_first && found.has_malloc)
            survey->sight = ALLOCATOR_UNKNOWN;
        return 0;
    }
    /* Watching only some of its functions would show blocks that the others free as leaks. */
    if (is_next)
        survey->duty = MALLOC_PASSES_ON;
    struct detour_slots slots = detours_install(found.items, found.count, start);
    if (!slots.start) {
        survey->sight = ALLOCATOR_UNPATCHABLE;
        return 0;
    }
    survey->slots = slots;
    /* A mimalloc that is not malloc() may never be used, and would reserve much at its first call.
     */
    if (is_program)
        survey->linked_in = found.has_malloc || !found.is_mimalloc ? found.any_new : 0;
    /* mimalloc's malloc() may go on to mi_malloc(), where it would be counted again. */
    else if (is_next && !found.is_mimalloc)
        bypass_detours(&found, slots);
    return 0;
}

void allocators_watch(void)
{
    /* dwell.h loads the agent too, but then nothing calls its malloc(). */
    const char *preloads = getenv("LD_PRELOAD");
    if (!preloads || !strstr(preloads, AGENT_PRELOAD_FOLDER) || !sampler_start())
        return;
    struct allocator_survey survey = {.duty = MALLOC_WATCHES_ALL};
    if (__sanitizer_install_malloc_and_free_hooks && __sanitizer_get_allocated_size) {
        survey.duty = MALLOC_PASSES_ON;
        if (!__sanitizer_install_malloc_and_free_hooks(after_sanitizer_allocates,
                                                       before_sanitizer_frees))
            survey.sight = ALLOCATOR_UNKNOWN;
    } else {
        survey.first_malloc = (uintptr_t)dlsym(RTLD_DEFAULT, "malloc");
        dl_iterate_phdr(survey_module, &survey);
    }
    heap_send(RECORD_HEAP_BEGIN,
              (struct agent_heap_event){(uintptr_t)survey.slots.start, survey.slots.size,
                                        .action = survey.sight});
    malloc_set_duty(survey.duty);
    mappings_start();
    if (survey.linked_in)
        warm_up(survey.linked_in);
}
