/* A bounded queue of numbers. */
#pragma once

#include <pthread.h>

struct queue {
    int capacity, first, count, items[256];
    pthread_mutex_t lock;
    pthread_cond_t has_room, has_item;
};

static void put(struct queue *queue, int item)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->count == queue->capacity)
        pthread_cond_wait(&queue->has_room, &queue->lock);
    queue->items[(queue->first + queue->count++) % queue->capacity] = item;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->has_item);
}

static int take(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->count)
        pthread_cond_wait(&queue->has_item, &queue->lock);
    int item = queue->items[queue->first];
    queue->first = (queue->first + 1) % queue->capacity;
    queue->count--;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->has_room);
    return item;
}
