/* Threads wait for a device while they hold a lock. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int done;
static void *work(void *unused)
{
    for (int i = 0; i < 40; i++) {
#ifdef FIXED
        usleep(2000);
        pthread_mutex_lock(&lock);
#else
        pthread_mutex_lock(&lock); /* cure: shorten-lock */
        usleep(2000);              /* cure: shorten-lock */
#endif
        done++;
        pthread_mutex_unlock(&lock);
    }
    return 0;
}
int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], 0, work, 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], 0);
    printf("%d\n", done);
}
