#include "queue.h"

#include <stdlib.h>

void parcel_free(Parcel *parcel) {
    if (parcel)
        frame_clear(&parcel->frame);
    free(parcel);
}

void queue_init(Queue *queue, int capacity) {
    *queue = (Queue){.capacity = capacity};
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
}

void queue_destroy(Queue *queue) {
    while (queue->head) {
        Parcel *parcel = queue->head;
        queue->head = parcel->next;
        parcel_free(parcel);
    }
    pthread_mutex_destroy(&queue->lock);
    pthread_cond_destroy(&queue->changed);
}

static void announce_and_unlock(Queue *queue) {
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

bool queue_put(Queue *queue, Parcel *parcel) {
    pthread_mutex_lock(&queue->lock);
    while (queue->count == queue->capacity && !queue->closed)
        pthread_cond_wait(&queue->changed, &queue->lock);
    const bool open = !queue->closed;
    if (open) {
        parcel->next = NULL;
        *(queue->head ? &queue->tail->next : &queue->head) = parcel;
        queue->tail = parcel;
        queue->count++;
    }
    announce_and_unlock(queue);
    return open;
}

void queue_mark_filled(Queue *queue, Parcel *parcel) {
    pthread_mutex_lock(&queue->lock);
    parcel->filling = false;
    announce_and_unlock(queue);
}

Parcel *queue_take(Queue *queue) {
    pthread_mutex_lock(&queue->lock);
    while (queue->head ? queue->head->filling : !queue->closed)
        pthread_cond_wait(&queue->changed, &queue->lock);
    Parcel *parcel = queue->head;
    if (parcel) {
        queue->head = parcel->next;
        queue->count--;
    }
    announce_and_unlock(queue);
    return parcel;
}

void queue_close(Queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    announce_and_unlock(queue);
}
