#include "base/system/library.h"

#include <dlfcn.h>
#include <string.h>

struct error *library_load(const char *soname, const struct library_function *functions,
                           size_t count)
{
    void *library = dlopen(soname, RTLD_LAZY);
    if (!library)
        return error_new("cannot load %s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address)
            return error_new("%s has no function %s", soname, functions[i].name);
        memcpy(functions[i].pointer, &address, sizeof address);
    }
    return NULL;
}

struct error *library_left_out(const char *name)
{
    return error_new("this dwell was built without %s; make names the package to install", name);
}
