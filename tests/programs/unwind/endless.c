/* Works and sleeps under functions that never return: a thread's start, a loop without an end, a
 * thread's exit, and the program's. Their frames cannot be found by following code to a return. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define REAL __attribute__((noinline))

static volatile long sink;
static pthread_key_t key;

static REAL void work(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 25; clock() < end;)
        for (int i = 0; i < 100000; i++)
            sink++;
    usleep(150000);
    sink++;
}

static void at_thread_exit(void *value)
{
    work();
    sink += value != NULL;
}

static void at_program_exit(void)
{
    work();
    sink++;
}

static REAL _Noreturn void serve(int rounds)
{
    for (;;) {
        if (!rounds--)
            pthread_exit(NULL);
        work();
    }
}

static void *thread_main(void *argument)
{
    pthread_setspecific(key, &key);
    serve(argument != NULL);
}

int main(void)
{
    pthread_t thread;
    pthread_key_create(&key, at_thread_exit);
    atexit(at_program_exit);
    pthread_create(&thread, NULL, thread_main, &thread);
    pthread_join(thread, NULL);
    return 0;
}
