/* A coroutine on a 1 KB stack above a guard page: enough for itself, too small for a signal frame.
 */
#include "../burn.h"
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
static ucontext_t home, co;
KEEP void coroutine_work(void)
{
    BURN(500);
}
static void coroutine_entry(void)
{
    coroutine_work();
    NO_TAIL_CALL();
}
int main(void)
{
    char *p = mmap(0, 17 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    p += 16 * 4096;
    mprotect(p, 4096, PROT_READ | PROT_WRITE);
    getcontext(&co);
    co.uc_stack = (stack_t){.ss_sp = p, .ss_size = 1024};
    co.uc_link = &home;
    makecontext(&co, coroutine_entry, 0);
    swapcontext(&home, &co);
    puts("survived");
    return 0;
}
