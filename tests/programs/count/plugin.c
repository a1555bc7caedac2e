/* Built with -DPLUGIN=NAME it is a library. Otherwise it loads each library named, one after the
 * other at the same address, with every signal blocked. */
#include "workloads/truth.h"

#ifdef PLUGIN
REAL void PLUGIN(void (*back)(void))
{
    for (volatile int i = 0; i < 100; i++)
        back();
}

void (*const entry)(void (*)(void)) = PLUGIN;
#else
#include <dlfcn.h>
#include <signal.h>

static volatile int cell;

REAL void called_back(void)
{
    cell++;
}

int main(int argc, char **argv)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void (*const *entry)(void (*)(void)) = dlsym(library, "entry");
        (*entry)(called_back);
        dlclose(library);
    }
    sigprocmask(SIG_BLOCK, NULL, &signals);
    return !sigismember(&signals, SIGURG);
}
#endif
