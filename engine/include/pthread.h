/* The engine has one thread. */
#pragma once

typedef int pthread_once_t;
#define PTHREAD_ONCE_INIT 0

static inline int pthread_once(pthread_once_t *done, void (*function)(void))
{
    if (!*done)
        function();
    *done = 1;
    return 0;
}
