/* restock() holds a lock that another thread wants, and is compiled to end with a jump to unlock.
 */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t shelf = PTHREAD_MUTEX_INITIALIZER;
static pthread_t thread;
static _Atomic int has_started;

static void *browse(void *unused)
{
    has_started = 1;
    pthread_mutex_lock(&shelf);
    pthread_mutex_unlock(&shelf);
    return unused;
}

static __attribute__((noinline)) void restock(void)
{
    pthread_mutex_lock(&shelf);
    pthread_create(&thread, NULL, browse, NULL);
    while (!has_started)
        usleep(1000);
    usleep(300000);
    pthread_mutex_unlock(&shelf);
}

int main(void)
{
    restock();
    pthread_join(thread, NULL);
    return 0;
}
