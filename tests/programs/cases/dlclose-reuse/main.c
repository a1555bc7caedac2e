#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
static __attribute__((noinline)) void *use_plugin(const char *file, const char *name, int ms)
{
    void *h = dlopen(file, RTLD_NOW);
    if (!h) {
        fprintf(stderr, "%s\n", dlerror());
        exit(2);
    }
    void (*fn)(int) = (void (*)(int))dlsym(h, name);
    fn(ms);
    if (ms > 200)
        dlclose(h); /* the second one stays mapped until exit */
    return (void *)fn;
}
int main(void)
{
    void *a = use_plugin("libalpha.so", "alpha_work", 350);
    void *b = use_plugin("libomega.so", "omega_work", 150);
    printf("address reused: %s\n", a == b ? "yes" : "no");
    return 0;
}
