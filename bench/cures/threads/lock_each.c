/* Two threads take one lock for each item. */
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long total;
static void *work(void *unused)
{
    long own = 0;
    for (long i = 0; i < 8000000; i++) {
#ifdef FIXED
        own += i * i % 7;
#else
        pthread_mutex_lock(&lock); /* cure: shorten-lock, batch-calls */
        total += i * i % 7;
        pthread_mutex_unlock(&lock); /* cure: shorten-lock, batch-calls */
#endif
    }
    pthread_mutex_lock(&lock);
    total += own;
    pthread_mutex_unlock(&lock);
    return 0;
}
int main(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], 0, work, 0);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], 0);
    printf("%ld\n", total);
}
