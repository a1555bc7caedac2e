/* What glibc 2.17 lacks. The library is not linked with libc, so that its symbols have no versions:
 * each binds to the oldest, and must exist in that release. */
#include "internal.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

const char *glibc_describe(int number) __asm__("strerrordesc_np") __attribute__((weak));

const char *describe_errno(int number)
{
    /* strerror() may translate, which is not safe in a signal handler. */
    return glibc_describe ? glibc_describe(number) : strerror(number);
}

/* A libgcc that was built on glibc 2.35 or later asks _dl_find_object() for unwind tables. The
 * linker leads it here. */
#ifdef DLFO_STRUCT_HAS_EH_DBASE
struct object_search {
    uintptr_t address;
    struct dl_find_object *result;
};

static int check_object(struct dl_phdr_info *object, size_t size __attribute__((unused)),
                        void *argument)
{
    struct object_search *search = argument;
    bool holds = false;
    *search->result = (struct dl_find_object){0};
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        holds |= segment->p_type == PT_LOAD && search->address - start < segment->p_memsz;
        if (segment->p_type == PT_GNU_EH_FRAME)
            search->result->dlfo_eh_frame = (void *)start;
    }
    return holds;
}

static __typeof__(_dl_find_object) *glibc_find_object;

/* A weak reference to a wrapped symbol would not stay weak with lld. */
__attribute__((constructor)) static void look_for_glibcs_own(void)
{
    glibc_find_object = dlsym(RTLD_DEFAULT, "_dl_find_object");
    if (!glibc_find_object)
        dlerror(); /* the program is not to find this failure */
}

int find_object(void *address, struct dl_find_object *result) __asm__("__wrap__dl_find_object");

int find_object(void *address, struct dl_find_object *result)
{
    if (glibc_find_object)
        return glibc_find_object(address, result);
    struct object_search search = {(uintptr_t)address, result};
    return dl_iterate_phdr(check_object, &search) ? 0 : -1;
}
#endif
